/* Handles: the numbers by which a program names a rank's objects.
 *
 * The low 32 bits of a handle choose a slot of its rank's table, and the rest count that slot's
 * uses. So a handle that is freed, made up or another rank's is reported, and never followed. */
#ifndef CONVENE_MPI_HANDLE_H
#define CONVENE_MPI_HANDLE_H

#include <stdint.h>

#include "mpi/error.h"
#include "team/rank.h"

struct mpi_rank;

/* The ABI keeps the numbers below this for predefined handles. */
enum { FIRST_USER_HANDLE = 4096 };

struct handle_kind {
    const char *noun;      /* "communicator" */
    const char *null_name; /* "MPI_COMM_NULL" */
    const void *null;
    int error; /* the class of a bad handle */
    /* Drops the handle's reference to an object that the program never freed. By then the rank has
     * left its teams, so it neither communicates nor calls the program. */
    void (*discard)(struct mpi_rank *self, void *object);
    /* Whether the program has yet to free it. NULL if its handle goes when the program does so. */
    bool (*is_held)(const void *object);
};

struct handle_slot {
    uintptr_t handle;
    const struct handle_kind *kind; /* NULL while the slot is free */
    union {
        void *object;
        uint32_t next_free;
    };
    struct call origin; /* if the table has a `call` */
};

struct handle_table {
    struct handle_slot *slots;
    uint32_t size;
    uint32_t first_free;     /* `size` if there is none */
    uint32_t first_use;      /* where counting starts; it differs between ranks */
    const struct call *call; /* in a strict job, the rank's present one */
};

static inline uint32_t handle_index(const void *handle)
{
    return (uint32_t)(uintptr_t)handle - FIRST_USER_HANDLE;
}

/* Makes room for one more handle. */
int handle_table_grow(struct handle_table *table);

/* Calls `discard` for every handle, and frees the table. */
void handle_table_discard(struct handle_table *table, struct mpi_rank *self);

/* A new handle, or NULL, with a message for MPI_ERR_NO_MEM. */
static inline void *handle_create(struct handle_table *table, const struct handle_kind *kind,
                                  void *object)
{
    if (unlikely(table->first_free == table->size) && handle_table_grow(table))
        return NULL;
    struct handle_slot *slot = &table->slots[table->first_free];
    table->first_free = slot->next_free;
    slot->kind = kind;
    slot->object = object;
    if (unlikely(table->call))
        slot->origin = *table->call;
    return (void *)slot->handle;
}

/* An object of `size` bytes from malloc, with a new handle. NULL as for handle_create(). */
void *handle_allocate(struct handle_table *table, const struct handle_kind *kind, size_t size,
                      void **handle);

static inline void handle_destroy(struct handle_table *table, const void *handle)
{
    struct handle_slot *slot = &table->slots[handle_index(handle)];
    slot->handle += (uintptr_t)(UINT64_C(1) << 32);
    slot->kind = NULL;
    slot->next_free = table->first_free;
    table->first_free = handle_index(handle);
}

static inline void handle_set_kind(struct handle_table *table, const void *handle,
                                   const struct handle_kind *kind)
{
    table->slots[handle_index(handle)].kind = kind;
}

/* The object, or NULL. Predefined handles are not in the table. */
static inline void *handle_object(const struct handle_table *table, const struct handle_kind *kind,
                                  const void *handle)
{
    if (unlikely(handle_index(handle) >= table->size))
        return NULL;
    const struct handle_slot *slot = &table->slots[handle_index(handle)];
    return likely(slot->handle == (uintptr_t)handle && slot->kind == kind) ? slot->object : NULL;
}

/* The next object of a kind, or NULL. Start with `*cursor` at 0. */
void *handle_next(const struct handle_table *table, const struct handle_kind *kind,
                  uint32_t *cursor);

COLD void handle_explain(const struct handle_table *table, const struct handle_kind *kind,
                         const void *handle);

/* Says why `handle` names no object of this kind, and returns the kind's error. */
static inline int handle_error(const struct handle_table *table, const struct handle_kind *kind,
                               const void *handle)
{
    handle_explain(table, kind, handle);
    return known_failure(kind->error);
}

/* A handle as an int loses its count of uses, and gets back the slot's present one. */
static inline int handle_to_int(const void *handle)
{
    return (int)(uint32_t)(uintptr_t)handle;
}

void *handle_from_int(const struct handle_table *table, int number);

#endif
