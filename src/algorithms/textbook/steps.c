/* Small steps that several algorithms share. */
#include "algorithms/textbook/textbook.h"

/* total * index / parts, without overflow. */
static size_t cut(size_t total, size_t parts, size_t index)
{
    return total / parts * index + total % parts * index / parts;
}

struct piece pieces(const convene_call *call, size_t total, int parts, int first, int end)
{
    size_t from = cut(total, (size_t)parts, (size_t)first);
    size_t to = cut(total, (size_t)parts, (size_t)end);
    return (struct piece){convene_element(call, call->recv, from), to - from};
}

int combine_in_order(const convene_call *call, void *mine, void *theirs, size_t count, int peer)
{
    if (peer > call->rank)
        return convene_combine(mine, theirs, count, call->type, call->op);
    CONVENE_TRY(convene_combine(theirs, mine, count, call->type, call->op));
    convene_copy(call, mine, theirs, count);
    return CONVENE_OK;
}

struct group group_of(const convene_call *call, int rank, int width)
{
    int first = rank - rank % width, remaining = first < call->size ? call->size - first : 0;
    bool has_root = call->root / width == rank / width;
    return (struct group){first, width < remaining ? width : remaining,
                          has_root ? call->root : first};
}

int half_width(const convene_call *call)
{
    int width = 1;
    while (width < call->size)
        width *= 2;
    return width / 2;
}

struct group group_led(const convene_call *call)
{
    int width = 1;
    while (width < call->size && group_of(call, call->rank, 2 * width).leader == call->rank)
        width *= 2;
    return group_of(call, call->rank, width);
}
