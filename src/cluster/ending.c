#include "cluster/ending.h"

#include "os/clock.h"
#include "request/operation.h"

static void tell_all(struct process *process, struct header header, const char *text)
{
    header.bytes = text ? strlen(text) + 1 : 0;
    if (!process->has_finished)
        packet_send_to_all(process, header, text);
}

/* All processes choose alike, and a cause wins over the failures that it brings about. */
static void note_failure(struct process *process, struct failure failure, const char *message)
{
    struct failure *first = &process->failure;
    if (!first->fault.error)
        process->deadline = clock_now() + process->grace;
    if (failure.depth > process->deepest_failure)
        process->deepest_failure = failure.depth;
    if (first->fault.error && (first->depth != failure.depth ? first->depth < failure.depth
                                                             : first->process < failure.process))
        return;
    free(first->fault.message);
    *first = failure;
    first->fault.message = message ? strdup(message) : NULL;
}

void process_note_breakage(struct process *process, int error, const char *message)
{
    if (process->is_broken)
        return;
    process->breakage = (struct fault){error, message ? strdup(message) : NULL};
    process->is_broken = true;
    team_wake(process->job->world);
}

void process_fail(struct process *process, int status)
{
    if (process->has_failed)
        return;
    process->has_failed = true;
    if (process->has_finished) { /* too late to tell the others, and all must return the same */
        if (!process->deadline)
            process->deadline = clock_now() + process->grace;
        return;
    }
    struct failure failure = {{status, NULL}, process->deepest_failure + 1, process_index(process)};
    char *message = error_take();
    note_failure(process, failure, message);
    tell_all(process, (struct header){PACKET_FAILURE, status, .serial = (uint64_t)failure.depth},
             message);
    error_restore(status, message);
}

void process_break(struct process *process, int error)
{
    bool was_broken = process->is_broken;
    convene_set_error(error, "in process %d: %s", process_index(process), convene_error_message());
    process_note_breakage(process, error, convene_error_message());
    process_fail(process, error);
    if (!was_broken)
        tell_all(process, (struct header){PACKET_BREAKAGE, .value = error},
                 process->breakage.message);
}

void process_find_cause(struct operation *operation)
{
    const struct process *process = process_of(operation->comm->rank->job);
    if (!process->is_broken)
        return;
    free(operation->message);
    operation->error = fault_raise(process->breakage);
    operation->message = error_take();
}

void ending_hear(struct process *process, const struct packet *packet)
{
    struct header header = packet->header;
    const char *message = header.bytes ? packet->payload : NULL;
    if (header.kind == PACKET_FINISHED)
        process->others_finished++;
    else if (header.kind == PACKET_BREAKAGE)
        process_note_breakage(process, header.value, message);
    else
        note_failure(process,
                     (struct failure){{header.value, NULL}, (int)header.serial, packet->peer},
                     message);
}

void process_abort_if_overdue(struct process *process)
{
    if (likely(!process->deadline) || clock_now() < process->deadline)
        return;
    int status =
        fault_raise(process->failure.fault.error ? process->failure.fault : process->breakage);
    convene_set_error(status, "%s\nother ranks were still running %g s later",
                      convene_error_message(), (double)process->grace * 1e-9);
    process->transport->abort(process->transport, status, convene_error_message());
}

bool process_all_have_finished(const struct process *process)
{
    return process->has_finished && process->others_finished == process->transport->processes - 1;
}

bool process_wind_up(struct process *process)
{
    process->has_finished = true;
    /* The others answer inquiries until they hear from process 0, which therefore goes last. */
    bool may_end = process_all_have_finished(process) && !process->standstill.unanswered;
    if (!process->has_said_farewell && (process_index(process) != 0 || may_end)) {
        process->has_said_farewell = true;
        packet_send_to_all(process, (struct header){.kind = PACKET_FINISHED}, NULL);
    }
    return may_end && list_is_empty(&process->busy_lines);
}
