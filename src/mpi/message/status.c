/* Reading and writing statuses. */
#include "mpi/status.h"

#include "mpi/binding.h"
#include "mpi/datatype/datatype.h"

#define FIELD_ACCESSORS(name, field)                                             \
    MPI_FUNCTION(Status_get_##name, (const MPI_Status *, status), (int *, name)) \
    {                                                                            \
        TRY(need(status));                                                       \
        return give(name, status->field);                                        \
    }                                                                            \
    MPI_FUNCTION(Status_set_##name, (MPI_Status *, status), (int, name))         \
    {                                                                            \
        TRY(need(status));                                                       \
        status->field = name;                                                    \
        return MPI_SUCCESS;                                                      \
    }

FIELD_ACCESSORS(source, MPI_SOURCE)
FIELD_ACCESSORS(tag, MPI_TAG)
FIELD_ACCESSORS(error, MPI_ERROR)

MPI_FUNCTION(Test_cancelled, (const MPI_Status *, status), (int *, answer))
{
    TRY(need(status));
    return give(answer, status->MPI_internal[STATUS_CANCELLED]);
}

MPI_FUNCTION(Status_set_cancelled, (MPI_Status *, status), (int, answer))
{
    TRY(need(status));
    status_set_cancelled(status, answer);
    return MPI_SUCCESS;
}

static int prepare_to_count(struct mpi_rank *self, const MPI_Status *status, MPI_Datatype datatype,
                            const void *count, const struct datatype **type)
{
    TRY(need(status));
    TRY(need(count));
    return datatype_find(self, datatype, type);
}

MPI_COUNTED_FUNCTION(Get_count, (const MPI_Status *, status), (MPI_Datatype, datatype),
                     (COUNT_RESULT, count))
{
    const struct datatype *type;
    TRY(prepare_to_count(self, status, datatype, count.place, &type));
    size_t bytes = status_bytes(status), size = type->layout.size;
    if (size == 0)
        result_set(count, bytes == 0 ? 0 : MPI_UNDEFINED);
    else
        result_set(count, bytes % size == 0 ? (int64_t)(bytes / size) : MPI_UNDEFINED);
    return MPI_SUCCESS;
}

MPI_COUNTED_FUNCTION(Get_elements, (const MPI_Status *, status), (MPI_Datatype, datatype),
                     (COUNT_RESULT, count))
{
    const struct datatype *type;
    TRY(prepare_to_count(self, status, datatype, count.place, &type));
    result_set(count, datatype_elements_in(type, status_bytes(status)));
    return MPI_SUCCESS;
}

MPI_FUNCTION(Get_elements_x, (const MPI_Status *, status), (MPI_Datatype, datatype),
             (MPI_Count *, count))
{
    return Get_elements_body(self, status, datatype, AS_RESULT(count));
}

MPI_COUNTED_FUNCTION(Status_set_elements, (MPI_Status *, status), (MPI_Datatype, datatype),
                     (COUNT, count))
{
    const struct datatype *type;
    TRY(prepare_to_count(self, status, datatype, &count, &type));
    TRY(not_negative(MPI_ERR_COUNT, count));
    status_set_bytes(status, datatype_bytes_in(type, (size_t)count));
    return MPI_SUCCESS;
}

MPI_FUNCTION(Status_set_elements_x, (MPI_Status *, status), (MPI_Datatype, datatype),
             (MPI_Count, count))
{
    return Status_set_elements_body(self, status, datatype, count);
}
