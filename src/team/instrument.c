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

void rank_enter_by_detour(struct rank *rank, struct call call)
{
    rank_resume(rank, call);
    instruments_call(rank->job, call_begins, rank);
}

void rank_exit_by_detour(struct rank *rank)
{
    instruments_call(rank->job, call_ends, rank);
    rank_suspend(rank);
}
