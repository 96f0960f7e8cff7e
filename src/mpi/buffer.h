/* Checks a buffer, count and datatype, and makes a view of them. */
#ifndef CONVENE_MPI_BUFFER_H
#define CONVENE_MPI_BUFFER_H

#include "mpi/datatype/datatype.h"
#include "mpi/rank.h"

/* `role` is for messages: "send ", "receive " or "". */

static ALWAYS_INLINE int committed_type_find(struct mpi_rank *self, const char *role,
                                             MPI_Datatype datatype, const struct datatype **type)
{
    TRY(datatype_find(self, datatype, type));
    if (unlikely(!(*type)->committed))
        return fail(MPI_ERR_TYPE, "the %sdatatype has not been through MPI_Type_commit", role);
    return MPI_SUCCESS;
}

COLD int check_odd_buffer(const char *role, const void *buffer, MPI_Count count,
                          const struct layout *layout);

static ALWAYS_INLINE int check_buffer(const char *role, const void *buffer, MPI_Count count,
                                      const struct layout *layout)
{
    /* Small numbers cannot overflow, and nearly all are small. */
    if (unlikely((uintptr_t)buffer <= (uintptr_t)MPI_IN_PLACE ||
                 ((uint64_t)count | layout->size) > INT32_MAX))
        return check_odd_buffer(role, buffer, count, layout);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int buffer_view(struct mpi_rank *self, const char *role, const void *buffer,
                                     MPI_Count count, MPI_Datatype datatype, struct view *view)
{
    const struct datatype *type;
    TRY(committed_type_find(self, role, datatype, &type));
    *view = (struct view){(char *)buffer, &type->layout, (size_t)count};
    return check_buffer(role, buffer, count, &type->layout);
}

/* For a call with only one buffer. */
static ALWAYS_INLINE int mpi_buffer_view(struct mpi_rank *self, const void *buffer, MPI_Count count,
                                         MPI_Datatype datatype, struct view *view)
{
    return buffer_view(self, "", buffer, count, datatype, view);
}

/* Whether two buffers, of that many views end to end, surely share a byte. With gaps that is known
 * only if they are the same. */
static ALWAYS_INLINE bool views_overlap(struct view a, size_t a_blocks, struct view b,
                                        size_t b_blocks)
{
    size_t a_bytes = view_bytes(a) * a_blocks, b_bytes = view_bytes(b) * b_blocks;
    uintptr_t apart = (uintptr_t)a.base - (uintptr_t)b.base;
    if (likely(apart >= b_bytes && -apart >= a_bytes) || a_bytes == 0 || b_bytes == 0)
        return false;
    return (a.layout->dense && b.layout->dense) || (apart == 0 && a.layout == b.layout);
}

/* A copy of a buffer's data, which a receiver sees with the same signature. */
struct snapshot {
    struct layout layout;
    struct view view; /* free its base */
};

int snapshot_take(struct view data, struct snapshot *snapshot);

#endif
