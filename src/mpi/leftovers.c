#include "mpi/leftovers.h"

#include <stdio.h>

#include "check/leftovers.h"
#include "mpi/request.h"

static bool is_held(const struct handle_slot *slot)
{
    return !slot->kind->is_held || slot->kind->is_held(slot->object);
}

static void note_table(struct mpi_rank *self, const struct handle_table *table)
{
    for (uint32_t i = 0; i < table->size; i++) {
        const struct handle_slot *slot = &table->slots[i];
        const struct mpi_request *request = slot->kind == &mpi_request_kind ? slot->object : NULL;
        if (request && request->operation)
            leftover_request(request->operation);
        else if (slot->kind && table->call && is_held(slot))
            leftover_handle(self->core, slot->kind->noun, slot->origin);
    }
}

void mpi_leftovers_note(struct mpi_rank *self)
{
    USE_COMMONS(self);
    note_table(self, &self->handles);
    note_table(self, &commons->handles);
}

void mpi_leftovers_report(struct mpi_rank *self)
{
    struct job *job = self->core->job;
    int reporter = 0;
    while (atomic_load(&job->ranks[reporter].is_dead))
        reporter++;
    int error = self->core->id == reporter ? leftovers_report(job) : CONVENE_OK;
    if (error && job->options.strict)
        rank_fail_fatally(self->core, error);
    else if (error)
        fprintf(stderr, "convene: warning: %s\n", convene_error_message());
}
