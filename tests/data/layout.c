/* Seeded random layouts, against a reference that lists every byte of data. */
#include "data/basic.h"
#include "os/compiler.h"
#include "support/suite.h"

enum { MAX_PARTS = 8, MAX_MODELS = 12, MAX_BYTES = 1500, ROW = 3, SEEDS = 400 };

struct model {
    struct layout layout;
    struct layout_step steps[MAX_PARTS];
    struct layout_term terms[MAX_PARTS];
    ptrdiff_t places[MAX_BYTES];
    ptrdiff_t offsets[MAX_BYTES]; /* of each byte of data */
    uint32_t types[MAX_BYTES];
};

static size_t below(uint64_t *seed, size_t limit)
{
    return test_random(seed) % limit;
}

static void make_basic(struct model *model, convene_type type)
{
    model->layout = basic_layouts[type];
    for (size_t at = 0; at < model->layout.size; at++) {
        model->offsets[at] = (ptrdiff_t)at;
        model->types[at] = model->layout.signature;
    }
}

static void append(struct model *model, const struct model *part, ptrdiff_t offset, size_t count,
                   ptrdiff_t stride)
{
    size_t size = model->layout.size;
    ck_assert(layout_append(&model->layout, &part->layout, offset, count, stride));
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < part->layout.size; at++, size++) {
            model->offsets[size] = offset + (ptrdiff_t)i * stride + part->offsets[at];
            model->types[size] = part->types[at];
        }
    }
    ck_assert_uint_eq(model->layout.size, size);
}

/* Gaps are often 0 and often alike, so that steps merge in every way. Nothing overlaps. */
static void make_random(struct model *model, const struct model *parts, size_t choices,
                        uint64_t *seed)
{
    model->layout = layout_begin(model->steps, model->terms);
    ptrdiff_t end = below(seed, 4) ? 0 : -40;
    choices = below(seed, 3) ? choices : 1 + below(seed, 3); /* often, basic types alone */
    const struct model *part = &parts[choices - 1];
    for (size_t left = 1 + below(seed, MAX_PARTS); left > 0; left--) {
        part = below(seed, 2) ? part : &parts[below(seed, choices)];
        size_t count = below(seed, 2) ? 1 : below(seed, 12);
        if (model->layout.size + count * part->layout.size > MAX_BYTES)
            continue;
        ptrdiff_t stride = (ptrdiff_t)(part->layout.span + 3 * below(seed, 2));
        ptrdiff_t offset = end + 3 * (ptrdiff_t)below(seed, 2) - part->layout.first;
        end = offset + part->layout.first + (ptrdiff_t)count * stride;
        if (below(seed, 6))
            append(model, part, offset, count, stride);
        else
            append(model, part, offset + ((ptrdiff_t)count - 1) * stride, count, -stride);
    }
    ptrdiff_t extent = (ptrdiff_t)(model->layout.span + 3 * below(seed, 2));
    layout_finish(&model->layout, below(seed, 6) ? extent : -extent);
    if (layout_places_wanted(&model->layout) > 0 && below(seed, 4))
        layout_use_places(&model->layout, model->places);
}

static struct model *make_family(uint64_t *seed)
{
    static const convene_type types[] = {CONVENE_BYTE, CONVENE_INT8, CONVENE_INT16, CONVENE_INT32,
                                         CONVENE_DOUBLE};
    struct model *models = calloc(MAX_MODELS, sizeof *models);
    ck_assert_ptr_nonnull(models);
    for (size_t i = 0; i < MAX_MODELS; i++) {
        if (i < 3)
            make_basic(&models[i], types[below(seed, array_length(types))]);
        else
            make_random(&models[i], models, i, seed);
    }
    return models;
}

static ptrdiff_t place_of(const struct model *model, size_t at)
{
    size_t size = model->layout.size;
    return (ptrdiff_t)(at / size) * model->layout.extent + model->offsets[at % size];
}

/* How far from its base a row of elements can reach, in either direction. */
static size_t reach_of(const struct model *model)
{
    return ROW * (model->layout.span + 3) + (size_t)labs(model->layout.first);
}

static void check_copy(const struct model *to, const struct model *from, uint64_t *seed)
{
    size_t to_size = ROW * to->layout.size, from_size = ROW * from->layout.size;
    size_t bytes = below(seed, min_size(to_size, from_size) + 1);
    size_t to_offset = below(seed, to_size - bytes + 1);
    size_t from_offset = below(seed, from_size - bytes + 1);
    if (to == from && below(seed, 2))
        from_offset = to_offset;

    size_t to_reach = reach_of(to), from_reach = reach_of(from);
    char *got = calloc(2, to_reach), *expected = calloc(2, to_reach);
    char *source = calloc(2, from_reach);
    ck_assert(got && expected && source);
    for (size_t at = 0; at < bytes; at++) {
        char value = (char)(1 + below(seed, 127));
        (source + from_reach)[place_of(from, from_offset + at)] = value;
        (expected + to_reach)[place_of(to, to_offset + at)] = value;
    }
    layout_copy(got + to_reach, &to->layout, to_offset, source + from_reach, &from->layout,
                from_offset, bytes);
    ck_assert(memcmp(got, expected, 2 * to_reach) == 0);
    free(got);
    free(expected);
    free(source);
}

START_TEST(copies_match_the_reference)
{
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round;
        struct model *models = make_family(&seed);
        for (int i = 0; i < 12; i++) {
            const struct model *to = &models[below(&seed, MAX_MODELS)];
            check_copy(to, i % 3 ? &models[below(&seed, MAX_MODELS)] : to, &seed);
        }
        free(models);
    }
}
END_TEST

/* The signature of the same bytes, described one at a time. */
static uint32_t flat_signature(const uint32_t *types, size_t period, size_t bytes)
{
    static struct layout_step steps[ROW * MAX_BYTES];
    static struct layout_term terms[ROW * MAX_BYTES];
    struct layout one_byte[BASIC_TYPE_END], flat = layout_begin(steps, terms);
    for (uint32_t type = 0; type < BASIC_TYPE_END; type++)
        one_byte[type] = (struct layout){.size = 1, .span = 1, .signature = type};
    for (size_t at = 0; at < bytes; at++)
        layout_append(&flat, &one_byte[types[at % period]], (ptrdiff_t)at, 1, 1);
    layout_finish(&flat, (ptrdiff_t)bytes);
    return layout_signature(&flat, bytes);
}

static void check_signature(struct model *model, size_t bytes)
{
    size_t size = model->layout.size;
    bool has_raw_bytes = false, is_uniform = true;
    for (size_t at = 0; at < bytes; at++) {
        has_raw_bytes |= model->types[at % size] == SIGNATURE_ANY;
        is_uniform &= model->types[at % size] == model->types[0];
    }
    uint32_t signature = layout_signature(&model->layout, bytes);
    ck_assert_uint_eq(signature, flat_signature(model->types, size, bytes));
    if (has_raw_bytes || is_uniform) {
        ck_assert_uint_eq(signature, has_raw_bytes ? SIGNATURE_ANY : model->types[0]);
        return;
    }
    ck_assert_uint_ge(signature, BASIC_TYPE_END);
    model->types[min_size(bytes, size) / 2] = CONVENE_FLOAT;
    ck_assert_uint_ne(signature, flat_signature(model->types, size, bytes));
}

START_TEST(signatures_depend_on_the_types_alone)
{
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round;
        struct model *models = make_family(&seed);
        for (struct model *model = models + MAX_MODELS - 3; model < models + MAX_MODELS; model++)
            if (model->layout.size > 0)
                check_signature(model, 1 + below(&seed, ROW * model->layout.size));
        free(models);
    }
}
END_TEST

START_TEST(huge_counts_take_no_memory_and_overflow_is_refused)
{
    struct layout_step steps[2];
    struct layout_term terms[2];
    const struct layout *number = &basic_layouts[CONVENE_DOUBLE];
    size_t count = (size_t)PTRDIFF_MAX / 32;
    struct layout layout = layout_begin(steps, terms);
    ck_assert(layout_append(&layout, number, 0, count, 16));
    ck_assert(!layout_append(&layout, number, 0, count, 64));
    ck_assert(!layout_append(&layout, number, PTRDIFF_MAX - 4, 1, 8));
    ck_assert(!layout_append(&layout, number, PTRDIFF_MIN, 1, 8));
    ck_assert(!layout_append(&layout, number, 0, 4 * count, 0));
    layout_finish(&layout, 16 * (ptrdiff_t)count);
    ck_assert_uint_eq(layout.size, 8 * count);
    ck_assert_uint_eq(layout.span, 16 * count - 8);
    ck_assert_uint_eq(layout_signature(&layout, layout.size), CONVENE_DOUBLE);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("layout");
    TCase *tests = tcase_create("layout");
    tcase_add_test(tests, copies_match_the_reference);
    tcase_add_test(tests, signatures_depend_on_the_types_alone);
    tcase_add_test(tests, huge_counts_take_no_memory_and_overflow_is_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
