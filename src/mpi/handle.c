#include "mpi/handle.h"

enum { FIRST_SIZE = 16, MOST_HANDLES = 1 << 30 };

int handle_table_grow(struct handle_table *table)
{
    if (table->size == MOST_HANDLES)
        return fail(MPI_ERR_NO_MEM, "a rank cannot hold more than %d handles", MOST_HANDLES);
    uint32_t size = table->size ? 2 * table->size : FIRST_SIZE;
    struct handle_slot *slots = reallocarray(table->slots, size, sizeof *slots);
    if (!slots)
        return fail_no_memory();
    for (uint32_t i = table->size; i < size; i++) {
        uint64_t handle = (uint64_t)table->first_use << 32 | (FIRST_USER_HANDLE + i);
        slots[i] = (struct handle_slot){.handle = (uintptr_t)handle, .next_free = i + 1};
    }
    table->slots = slots;
    table->size = size;
    return MPI_SUCCESS;
}

void *handle_allocate(struct handle_table *table, const struct handle_kind *kind, size_t size,
                      void **handle)
{
    void *object = malloc(size);
    if (object && (*handle = handle_create(table, kind, object)))
        return object;
    if (!object)
        (void)fail_no_memory();
    free(object);
    return NULL;
}

void handle_table_discard(struct handle_table *table, struct mpi_rank *self)
{
    for (uint32_t i = 0; i < table->size; i++) {
        struct handle_slot slot = table->slots[i];
        if (slot.kind)
            slot.kind->discard(self, slot.object);
    }
    free(table->slots);
    *table = (struct handle_table){0};
}

void *handle_next(const struct handle_table *table, const struct handle_kind *kind,
                  uint32_t *cursor)
{
    while (*cursor < table->size) {
        const struct handle_slot *slot = &table->slots[(*cursor)++];
        if (slot->kind == kind)
            return slot->object;
    }
    return NULL;
}

void handle_explain(const struct handle_table *table, const struct handle_kind *kind,
                    const void *handle)
{
    const struct handle_slot *slot =
        handle_index(handle) < table->size ? &table->slots[handle_index(handle)] : NULL;
    uint32_t use = (uint32_t)((uint64_t)(uintptr_t)handle >> 32) - table->first_use;
    uint32_t present_use = slot ? (uint32_t)((uint64_t)slot->handle >> 32) - table->first_use : 0;
    if (handle == kind->null)
        convene_set_error(kind->error, "the %s is %s", kind->noun, kind->null_name);
    else if (use < present_use)
        convene_set_error(kind->error, "the %s has been freed", kind->noun);
    else if (slot && slot->kind && use == present_use)
        convene_set_error(kind->error, "the handle given as the %s is of another kind: %s",
                          kind->noun, slot->kind->noun);
    else
        convene_set_error(kind->error, "%#jx is no %s of this rank; was it ever set?",
                          (uintmax_t)(uintptr_t)handle, kind->noun);
}

void *handle_from_int(const struct handle_table *table, int number)
{
    void *handle = (void *)(uintptr_t)(uint32_t)number;
    return handle_index(handle) < table->size ? (void *)table->slots[handle_index(handle)].handle
                                              : handle;
}
