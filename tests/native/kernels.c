/* Every instruction set that this processor has gives the reference's bits, at any alignment. */
#include <stdlib.h>
#include <string.h>

#include "data/copy.h"
#include "data/kernels.h"
#include "native/reference.h"
#include "support/ranks.h"

enum { MOST_ELEMENTS = 200, LARGEST_ELEMENT = 32, ROOM = (MOST_ELEMENTS + 2) * LARGEST_ELEMENT };

/* `alias` picks the output: a third buffer, the left operand or the right one. */
static void check_kernel(reduction_kernel *kernel, const struct element *element, enum op op,
                         size_t count, size_t alias)
{
    _Alignas(64) static char values[3][ROOM], shifted[3][ROOM], result[ROOM];
    size_t shift = count % 16, bytes = (count + 1) * element->size;
    for (size_t i = 0; i < 3; i++) {
        fill_values(element, 3 * count + i, values[i], count + 1);
        memcpy(shifted[i] + shift, values[i], bytes);
    }
    kernel(shifted[alias] + shift, shifted[1] + shift, shifted[2] + shift, count);
    memcpy(result, shifted[alias] + shift, bytes);

    size_t last = bytes - element->size;
    EXPECT(memcmp(result + last, values[alias] + last, element->size) == 0);
    reference_combine(element, op, values[1], values[2], count);
    EXPECT_THAT(first_difference(element, result, values[1], count) == count,
                "operator %d on %zu %s is wrong", op, count, element->name);
}

START_TEST(reductions_match_the_reference)
{
    for (const struct element *element = elements; element < elements + BASIC_ELEMENTS; element++) {
        for (enum op op = 0; op < USER; op++) {
            reduction_kernel *kernel = reduction_kernels[_i][element->type][OPERATOR_SUM + op];
            EXPECT((kernel != NULL) == op_applies(element, op));
            for (size_t count = 0; kernel && count <= MOST_ELEMENTS; count += count < 70 ? 1 : 13)
                check_kernel(kernel, element, op, count, count % 3);
        }
    }
}
END_TEST

START_TEST(combine_matches_the_reference)
{
    enum { COUNT = 5 };
    for (const struct element *element = elements; element < elements + ELEMENTS; element++) {
        size_t bytes = COUNT * element->size;
        char *left = test_allocate(3, bytes), *right = left + bytes, *expected = right + bytes;
        for (enum op op = 0; op < OPS; op++) {
            if (!op_applies(element, op))
                continue;
            fill_values(element, op, left, (size_t)2 * COUNT);
            reference_combine(element, op, memcpy(expected, left, bytes), right, COUNT);
            EXPECT_OK(convene_combine(left, right, COUNT, element->type, op_handle(element, op)));
            EXPECT(first_difference(element, left, expected, COUNT) == COUNT);
        }
        free(left);
    }
}
END_TEST

START_TEST(copies_move_exactly_their_bytes)
{
    enum { LONGEST = 300000, SLACK = 2 * CACHE_LINE };
    char *from = test_allocate(LONGEST + SLACK, 1), *to = test_allocate(LONGEST + SLACK, 1);
    static const char zeros[SLACK];
    uint64_t random = 1;
    best_isa = (enum isa)_i;
    fill_values(element_of(CONVENE_BYTE), 0, from, LONGEST + SLACK);
    for (size_t bytes = 0; bytes <= LONGEST; bytes += bytes < 600 ? 1 : bytes / 8) {
        size_t source = test_random(&random) % CACHE_LINE,
               target = test_random(&random) % CACHE_LINE;
        copy_bytes(to + target, from + source, bytes);
        EXPECT_THAT(memcmp(to + target, from + source, bytes) == 0, "%zu bytes differ", bytes);
        EXPECT(!memcmp(to, zeros, target) && !memcmp(to + target + bytes, zeros, CACHE_LINE));
        memset(to + target, 0, bytes);
    }
    free(from);
    free(to);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("kernels");
    TCase *tests = add_case(suite, "instruction sets");
    tcase_add_loop_test(tests, reductions_match_the_reference, 0, (int)best_isa + 1);
    tcase_add_loop_test(tests, copies_move_exactly_their_bytes, 0, (int)best_isa + 1);
    tcase_add_test(tests, combine_matches_the_reference);
    return suite;
}
