#include "mpi/datatype/external.h"

#include <float.h>

/* IEEE quadruple precision, which is how external32 holds a long double. */
#if LDBL_MANT_DIG == 113
typedef long double quadruple;
#else
typedef __float128 quadruple;
#endif

enum { CHUNK_BYTES = 4096 };

/* A number in memory. */
struct word {
    char *bytes;
    size_t size;
    bool big_endian;
};

static struct word native_word(void *bytes, size_t size)
{
    return (struct word){bytes, size, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
}

/* Byte 0 is the least significant. */
static uint8_t *byte_of(struct word word, size_t index)
{
    return (uint8_t *)word.bytes + (word.big_endian ? word.size - 1 - index : index);
}

/* Says whether the number kept its value. Only integers change size. */
static bool recode(struct word to, struct word from, bool is_signed)
{
    size_t common = min_size(to.size, from.size);
    uint8_t sign = is_signed && *byte_of(from, common - 1) > INT8_MAX ? UINT8_MAX : 0;
    for (size_t i = 0; i < to.size; i++)
        *byte_of(to, i) = i < common ? *byte_of(from, i) : sign;
    for (size_t i = common; i < from.size; i++)
        if (*byte_of(from, i) != sign)
            return false;
    return true;
}

static void recode_long_double(struct word native, struct word external, enum packing direction)
{
    long double value = 0;
    quadruple wide = 0;
    if (direction == PACKING) {
        memcpy(&value, native.bytes, sizeof value);
        wide = value;
        recode(external, native_word(&wide, sizeof wide), false);
    } else {
        recode(native_word(&wide, sizeof wide), external, false);
        value = (long double)wide;
        memcpy(native.bytes, &value, sizeof value);
    }
}

/* How far a conversion has come. */
struct conversion {
    enum packing direction;
    struct view data;
    size_t offset; /* in bytes of data */
    char *packed;
};

static int convert_chunk(struct conversion *conversion, const struct datatype *scalar, char *chunk,
                         size_t bytes)
{
    bool is_signed = scalar->basic >= CONVENE_INT8 && scalar->basic <= CONVENE_INT64;
    struct word native = native_word(chunk, scalar->layout.size / scalar->words);
    struct word external = {conversion->packed, scalar->external_size / scalar->words, true};
    for (; native.bytes < chunk + bytes; native.bytes += native.size) {
        if (scalar->basic == CONVENE_LONG_DOUBLE || scalar->basic == CONVENE_LONG_DOUBLE_COMPLEX)
            recode_long_double(native, external, conversion->direction);
        else if (!(conversion->direction == PACKING ? recode(external, native, is_signed)
                                                    : recode(native, external, is_signed)))
            return fail(MPI_ERR_CONVERSION,
                        "a value of %s does not fit in the %zu bytes that external32 gives it",
                        scalar->name, external.size);
        external.bytes += external.size;
    }
    conversion->packed = external.bytes;
    return MPI_SUCCESS;
}

/* Not inlined, so that the recursion does not hold a chunk at each level. */
__attribute__((noinline)) static int convert_scalars(struct conversion *conversion,
                                                     const struct datatype *scalar, size_t bytes)
{
    char chunk[CHUNK_BYTES];
    struct view data = conversion->data;
    while (bytes > 0) {
        size_t part = min_size(bytes, sizeof chunk), offset = conversion->offset;
        if (conversion->direction == PACKING)
            layout_copy(chunk, &scalar->layout, 0, data.base, data.layout, offset, part);
        TRY(convert_chunk(conversion, scalar, chunk, part));
        if (conversion->direction == UNPACKING)
            layout_copy(data.base, data.layout, offset, chunk, &scalar->layout, 0, part);
        conversion->offset += part;
        bytes -= part;
    }
    return MPI_SUCCESS;
}

static int convert_row(struct conversion *conversion, const struct datatype *type, size_t count)
{
    if (type->layout.size == 0)
        return MPI_SUCCESS;
    if (type->element && type->element->words > 0)
        return convert_scalars(conversion, type->element, count * type->layout.size);
    for (; count > 0; count--)
        for (size_t i = 0; i < type->ingredient_count; i++)
            TRY(convert_row(conversion, type->ingredients[i].type, type->ingredients[i].count));
    return MPI_SUCCESS;
}

int external_convert(struct view data, char *packed, enum packing direction)
{
    struct conversion conversion = {direction, data, 0, packed};
    return convert_row(&conversion, datatype_of_layout(data.layout), data.count);
}
