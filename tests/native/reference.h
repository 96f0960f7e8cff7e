/* Every element type, with seeded values and a plain serial version of each operator. */
#ifndef CONVENE_TESTS_REFERENCE_H
#define CONVENE_TESTS_REFERENCE_H

#include <convene.h>

/* In the order of <convene.h>. USER is neither commutative nor associative. */
enum op { SUM, PROD, MIN, MAX, LAND, LOR, LXOR, BAND, BOR, BXOR, MINLOC, MAXLOC, USER, OPS };

struct element {
    const char *name;
    convene_type type;
    size_t size;
    unsigned ops; /* a bit for each that applies */
    void (*generate)(void *value, size_t size, uint64_t *random);
    void (*combine)(enum op op, void *left, const void *right);
    bool (*is_same)(const void *a, const void *b); /* NULL if that takes the same bytes */
    convene_operator user;
};

enum { BASIC_ELEMENTS = 22, ELEMENTS = BASIC_ELEMENTS + 3 };
extern const struct element elements[ELEMENTS];

static inline const struct element *element_of(convene_type basic)
{
    return &elements[basic - CONVENE_BYTE];
}

static inline bool op_applies(const struct element *element, enum op op)
{
    return element->ops >> op & 1;
}

convene_op op_handle(const struct element *element, enum op op);

/* Seeded values, extreme ones among them. They repeat after a prime number of elements, which keeps
 * the reference cheap and lines up with no tile or vector. */
enum { PERIOD = 61 };
void fill_values(const struct element *element, uint64_t seed, void *values, size_t count);

/* Fills `count` elements by repeating the first PERIOD. */
void repeat_period(const struct element *element, void *values, size_t count);

void reference_combine(const struct element *element, enum op op, void *left, const void *right,
                       size_t count);

/* The first index at which the bits differ, or `count`. Padding and NaNs' payloads do not count. */
size_t first_difference(const struct element *element, const void *a, const void *b, size_t count);

#endif
