#include "api/arguments.h"

/* The shift in CONVENE_SIZED. */
enum { SIZE_SHIFT = 8 };

/* No object lies in the first page, so such an operator is a stray number. */
enum { LOWEST_ADDRESS = 4096 };

int name_error(const char *function, int error)
{
    return fail(error, "%s: %s", function, convene_error_message());
}

const struct layout *sized_layout_of(convene_type type, struct layout *sized)
{
    size_t size = type >> SIZE_SHIFT;
    if (size == 0 || type != CONVENE_SIZED(size))
        return NULL;
    *sized = sized_layout(size);
    return sized;
}

size_t convene_type_size(convene_type type)
{
    struct layout sized;
    const struct layout *layout =
        type < BASIC_TYPE_END ? &basic_layouts[type] : sized_layout_of(type, &sized);
    return layout ? layout->size : 0;
}

int find_user_reducer(convene_op op, struct reducer *reducer)
{
    if ((uintptr_t)op < LOWEST_ADDRESS)
        return fail_argument("%zu is not an operator", (size_t)(uintptr_t)op);
    if (!op->combine)
        return fail_argument("the operator's function is NULL");
    *reducer = (struct reducer){.update = op->combine,
                                .context = op->context,
                                .identity = (uint32_t)(uintptr_t)op->combine | 1U << 31};
    return CONVENE_OK;
}

void explain_bad_operator(convene_type type, uintptr_t op)
{
    const char *name = operator_name((uint32_t)op);
    if (!op)
        convene_set_error(CONVENE_ERR_ARGUMENT, "the operator is NULL");
    else if (type >= BASIC_TYPE_END)
        convene_set_error(CONVENE_ERR_ARGUMENT,
                          "CONVENE_%s does not apply to a CONVENE_SIZED type; pass a "
                          "convene_operator of your own",
                          name);
    else
        convene_set_error(CONVENE_ERR_ARGUMENT, "CONVENE_%s does not apply to CONVENE_%s", name,
                          signature_name(basic_layouts[type].signature));
}

static int combine(struct view left, const void *right, convene_type type, convene_op op)
{
    struct layout sized;
    struct reducer reducer;
    TRY(find_layout(type, &sized, &left.layout));
    TRY(find_reducer(type, op, &reducer));
    TRY(check_buffer(left, 1, "left operand"));
    TRY(check_buffer((struct view){(char *)right, left.layout, left.count}, 1, "right operand"));
    if (left.count)
        reducer_apply(&reducer, left, left.base, right);
    return CONVENE_OK;
}

int convene_combine(void *left, const void *right, size_t count, convene_type type, convene_op op)
{
    return named(__func__, combine((struct view){left, NULL, count}, right, type, op));
}
