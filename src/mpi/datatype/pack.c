/* Packing. Natively, packed data is the bytes of the data end to end and nothing more. */
#include "mpi/binding.h"
#include "mpi/buffer.h"
#include "mpi/comm.h"
#include "mpi/datatype/external.h"

/* A buffer of packed data. */
struct parcel {
    const void *buffer;
    MPI_Count size;
    struct result position;
    bool external;
};

static size_t packed_size(const struct datatype *type, bool external)
{
    return external ? type->external_size : type->layout.size;
}

/* Checks that `bytes` more lie within the buffer, and gives where they start. */
static int find_position(struct parcel packed, size_t bytes, long long *position)
{
    if (!packed.position.place)
        return fail(MPI_ERR_ARG, "position is NULL");
    *position = numbers_at((struct numbers){packed.position.place, packed.position.wide}, 0);
    if (*position < 0 || *position > packed.size)
        return fail(MPI_ERR_ARG, "position %lld is outside the packed buffer of %lld bytes",
                    *position, (long long)packed.size);
    if (bytes > (size_t)(packed.size - *position))
        return fail(
            MPI_ERR_TRUNCATE,
            "the data takes %zu bytes from position %lld on, but the packed buffer has %lld", bytes,
            *position, (long long)packed.size);
    if (bytes > 0 && !packed.buffer)
        return fail(MPI_ERR_BUFFER, "the packed buffer is NULL");
    return MPI_SUCCESS;
}

static int move(struct view data, struct parcel packed, enum packing direction)
{
    size_t bytes = data.count * packed_size(datatype_of_layout(data.layout), packed.external);
    long long position;
    TRY(find_position(packed, bytes, &position));
    struct view flat = view_of_bytes(address_at(packed.buffer, position), bytes);
    if (packed.external)
        TRY(external_convert(data, flat.base, direction));
    else if (direction == PACKING)
        view_copy(flat, data, 0, bytes);
    else
        view_copy(data, flat, 0, bytes);
    result_set(packed.position, position + (int64_t)bytes);
    return MPI_SUCCESS;
}

static int measure(struct mpi_rank *self, MPI_Count incount, MPI_Datatype datatype, bool external,
                   struct result size)
{
    const struct datatype *type;
    MPI_Count bytes;
    TRY(not_negative(MPI_ERR_COUNT, incount));
    TRY(datatype_find(self, datatype, &type));
    if (!size.place)
        return fail(MPI_ERR_ARG, "size is NULL");
    bool overflows = __builtin_mul_overflow(incount, packed_size(type, external), &bytes);
    result_set(size, overflows ? MPI_UNDEFINED : bytes);
    return MPI_SUCCESS;
}

MPI_COUNTED_FUNCTION(Pack, (const void *, inbuf), (COUNT, incount), (MPI_Datatype, datatype),
                     (void *, outbuf), (COUNT, outsize), (COUNT_RESULT, position), (MPI_Comm, comm))
{
    struct view data;
    TRY(mpi_comm_find(self, comm, &(struct mpi_comm *){NULL}));
    TRY(mpi_buffer_view(self, inbuf, incount, datatype, &data));
    return move(data, (struct parcel){outbuf, outsize, position, .external = false}, PACKING);
}

MPI_COUNTED_FUNCTION(Unpack, (const void *, inbuf), (COUNT, insize), (COUNT_RESULT, position),
                     (void *, outbuf), (COUNT, outcount), (MPI_Datatype, datatype),
                     (MPI_Comm, comm))
{
    struct view data;
    TRY(mpi_comm_find(self, comm, &(struct mpi_comm *){NULL}));
    TRY(mpi_buffer_view(self, outbuf, outcount, datatype, &data));
    return move(data, (struct parcel){inbuf, insize, position, .external = false}, UNPACKING);
}

MPI_COUNTED_FUNCTION(Pack_size, (COUNT, incount), (MPI_Datatype, datatype), (MPI_Comm, comm),
                     (COUNT_RESULT, size))
{
    TRY(mpi_comm_find(self, comm, &(struct mpi_comm *){NULL}));
    return measure(self, incount, datatype, false, size);
}

static int check_representation(const char *datarep)
{
    TRY(need(datarep));
    if (strcmp(datarep, "external32") != 0)
        return fail(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is \"%s\", not \"external32\"", datarep);
    return MPI_SUCCESS;
}

MPI_COUNTED_FUNCTION(Pack_external, (const char *, datarep), (const void *, inbuf),
                     (COUNT, incount), (MPI_Datatype, datatype), (void *, outbuf),
                     (AINT_COUNT, outsize), (AINT_COUNT_RESULT, position))
{
    struct view data;
    TRY(check_representation(datarep));
    TRY(mpi_buffer_view(self, inbuf, incount, datatype, &data));
    return move(data, (struct parcel){outbuf, outsize, position, .external = true}, PACKING);
}

MPI_COUNTED_FUNCTION(Unpack_external, (const char *, datarep), (const void *, inbuf),
                     (AINT_COUNT, insize), (AINT_COUNT_RESULT, position), (void *, outbuf),
                     (COUNT, outcount), (MPI_Datatype, datatype))
{
    struct view data;
    TRY(check_representation(datarep));
    TRY(mpi_buffer_view(self, outbuf, outcount, datatype, &data));
    return move(data, (struct parcel){inbuf, insize, position, .external = true}, UNPACKING);
}

MPI_COUNTED_FUNCTION(Pack_external_size, (const char *, datarep), (COUNT, incount),
                     (MPI_Datatype, datatype), (AINT_COUNT_RESULT, size))
{
    TRY(check_representation(datarep));
    return measure(self, incount, datatype, true, size);
}
