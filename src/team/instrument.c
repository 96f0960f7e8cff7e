#include "team/instrument.h"

void instrument_attach(struct job *job, struct instrument *instrument)
{
    struct instrument **end = &job->instruments;
    while (*end)
        end = &(*end)->next;
    *end = instrument;
    instrument->next = NULL;
    for (int id = 0; id < job->size; id++)
        job->ranks[id].instrumented = true;
}

void instruments_destroy(struct job *job)
{
    while (job->instruments) {
        struct instrument *first = job->instruments;
        job->instruments = first->next;
        first->destroy(first);
    }
}

int instruments_tell(struct job *job, struct operation *operation, enum operation_event event)
{
    int first_error = CONVENE_OK;
    for (struct instrument *each = job->instruments; each; each = each->next) {
        int error = each->operation_event ? each->operation_event(each, operation, event) : 0;
        first_error = first_error ? first_error : error;
    }
    return first_error;
}

void rank_enter_by_detour(struct rank *rank, struct call call)
{
    rank_resume(rank, call);
    if (rank->threaded && atomic_load(&rank->is_dead)) /* it died as this thread waited to enter */
        rank->job->die(rank);
    instruments_call(rank->job, call_begins, rank);
}

void rank_exit_by_detour(struct rank *rank)
{
    instruments_call(rank->job, call_ends, rank);
    rank_suspend(rank);
}
