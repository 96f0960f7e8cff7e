/* Converts between bytes of data and basic elements, in a row of some type. */
#include "mpi/datatype/datatype.h"

typedef size_t measure(const struct datatype *type);

static size_t in_bytes(const struct datatype *type)
{
    return type->layout.size;
}

static size_t in_elements(const struct datatype *type)
{
    return type->elements;
}

/* Measures the first `*amount` units of `from` in units of `to`. What is left in `*amount` is less
 * than a basic element. */
static size_t convert(const struct datatype *type, size_t *amount, measure *from, measure *to)
{
    size_t result = 0;
    while (from(type) > 0) {
        result += *amount / from(type) * to(type);
        *amount %= from(type);
        if (*amount == 0 || type->ingredient_count == 0)
            break;
        const struct ingredient *part = type->ingredients;
        for (; part->count * from(part->type) <= *amount; part++) {
            *amount -= part->count * from(part->type);
            result += part->count * to(part->type);
        }
        type = part->type;
    }
    return result;
}

MPI_Count datatype_elements_in(const struct datatype *type, size_t bytes)
{
    size_t elements = convert(type, &bytes, in_bytes, in_elements);
    return bytes == 0 ? (MPI_Count)elements : MPI_UNDEFINED;
}

size_t datatype_bytes_in(const struct datatype *type, size_t elements)
{
    return convert(type, &elements, in_elements, in_bytes);
}
