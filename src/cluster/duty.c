#include "cluster/duty.h"

#include <sched.h>

#include "cluster/ending.h"
#include "cluster/message.h"
#include "cluster/span.h"
#include "cluster/standstill.h"
#include "os/clock.h"
#include "os/futex.h"
#include "p2p/mailbox.h"
#include "request/stall.h"

enum { MOST_PACKETS_AT_ONCE = 32 };

/* Naps grow while nothing happens, so that a long wait costs little and ends only a little late. */
enum { NAP_NANOSECONDS = 50 * 1000, NAPS_PER_STEP = 32, MOST_NAP_STEPS = 20 };

static const struct packet *next_packet(struct process *process)
{
    return likely(process->standstill.verdict == VERDICT_NONE) ? packet_receive(process) : NULL;
}

/* Takes in what has arrived and moves on what is leaving. Says whether anything happened. */
static bool poll_network(struct process *process)
{
    process_abort_if_overdue(process);
    uint64_t stirrings = process->tally.stirrings;
    bool advanced = packets_reap(process);
    const struct packet *packet;
    for (int i = 0; i < MOST_PACKETS_AT_ONCE && (packet = next_packet(process)); i++) {
        enum packet_kind kind = packet->header.kind;
        if (kind < PACKET_MANIFESTS)
            message_hear(process, packet);
        else if (kind < PACKET_FAILURE)
            span_hear(process, packet);
        else if (kind < PACKET_INQUIRY)
            ending_hear(process, packet);
        else
            standstill_hear(process, packet);
        if (kind == PACKET_MANIFESTS || kind == PACKET_MESSAGE) /* somebody may be waiting */
            break;
    }
    if (unlikely(process->is_broken)) /* should that fail too, the job is aborted in time */
        process->transport->discard(process->transport, PACKET_TAG);
    if (!messages_advance(process) && process->tally.stirrings == stirrings)
        return advanced;
    atomic_store_explicit(&process->idle_naps, 0, memory_order_relaxed);
    return true;
}

/* In a broken job: fails a receive or probe whose message may never come. Says whether it has. */
static bool give_up_on(struct process *process, struct operation *operation)
{
    enum operation_type type = operation->kind->type;
    if (operation->done || (type != OPERATION_RECEIVE && type != OPERATION_PROBE))
        return false;
    operation_abandon(operation, fault_raise(process->breakage));
    return operation->done;
}

static bool do_duty(struct task *task)
{
    struct rank *rank = container_of(task, struct duty, task)->rank;
    struct process *process = process_of(rank->job);
    if (unlikely(process->is_broken))
        list_for_each (link, &rank->mailbox->receives.in_order)
            give_up_on(process, &container_of(link, struct receive, entry.in_order)->operation);
    if (!process_try_lock(process))
        return false;
    bool advanced = poll_network(process);
    process_unlock(process);
    return advanced;
}

void duty_take_up(struct duty *duty, struct rank *rank)
{
    *duty = (struct duty){{.advance = do_duty}, rank};
    list_append(&rank->tasks, &duty->task.link);
}

static int64_t next_nap_length(struct process *process)
{
    unsigned naps = atomic_fetch_add_explicit(&process->idle_naps, 1, memory_order_relaxed);
    size_t steps = naps / NAPS_PER_STEP / (unsigned)process->bridge.local.count;
    return NAP_NANOSECONDS * (int64_t)min_size(1 + steps, MOST_NAP_STEPS);
}

/* Says whether the bell is still armed. Partner of both loads: bell_wake(). */
static bool read_bell(struct sleepers self, uint32_t *ticket)
{
    *ticket = atomic_load(&self.bell->rings);
    return atomic_load(&self.bell->asleep) & self.bits;
}

/* Polls between naps until the bell rings. Bulk data moves only while its ranks are awake. */
static void nap_until_rung(struct process *process, struct sleepers self)
{
    uint32_t ticket;
    if (process->flights || !read_bell(self, &ticket))
        sched_yield();
    for (bool advanced = false; !process->flights && read_bell(self, &ticket);) {
        if (!advanced)
            futex_wait_until(&self.bell->rings, ticket, self.bits,
                             clock_now() + next_nap_length(process));
        if (!(advanced = process_try_lock(process)))
            continue;
        advanced = poll_network(process);
        standstill_watch(process);
        process_unlock(process);
    }
    backoff_note_running();
}

void duty_doze(struct rank *rank, const struct operations *operations)
{
    struct process *process = process_of(rank->job);
    for (size_t i = 0; unlikely(process->is_broken) && i < operations->count; i++) {
        struct operation *operation = operations->at(operations->set, i);
        if (operation && give_up_on(process, operation))
            return;
    }
    struct sleep sleep = {.call = rank->call, .operations = *operations};
    stall_begin(rank, &sleep);
    nap_until_rung(process, rank->sleeper);
    stall_end(rank, &sleep);
}

void duty_see_out(struct process *process)
{
    struct backoff backoff = {.patience = PATIENCE_YIELD};
    while (!process_wind_up(process)) {
        if (!poll_network(process) && !backoff_pause(&backoff))
            nanosleep(&(struct timespec){.tv_nsec = next_nap_length(process)}, NULL);
        standstill_watch(process);
    }
}
