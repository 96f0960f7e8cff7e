/* What an algorithm is given to work with. */
#include "algorithms/registry.h"

struct convene_scratch_list {
    struct scratch {
        struct scratch *next;
        max_align_t room[];
    } * first;
};

void *convene_scratch(const convene_call *call, size_t count)
{
    size_t bytes;
    bool is_too_much = __builtin_mul_overflow(count, convene_type_size(call->type), &bytes) ||
                       __builtin_add_overflow(bytes, sizeof(struct scratch), &bytes);
    struct scratch *scratch = is_too_much ? NULL : malloc(bytes);
    if (!scratch) {
        convene_set_error(CONVENE_ERR_NO_MEMORY, "no memory for %zu elements of scratch", count);
        return NULL;
    }
    scratch->next = call->scratch->first;
    call->scratch->first = scratch;
    return scratch->room;
}

void *convene_element(const convene_call *call, const void *buffer, size_t index)
{
    return address_at(buffer, (ptrdiff_t)(index * convene_type_size(call->type)));
}

void convene_copy(const convene_call *call, void *to, const void *from, size_t count)
{
    if (count > 0)
        memmove(to, from, count * convene_type_size(call->type));
}

int algorithm_run(struct choice choice, convene_comm *comm, convene_call call)
{
    struct convene_scratch_list scratch = {NULL};
    call.comm = comm;
    call.rank = comm->index;
    call.size = comm->size;
    call.parameter = choice.parameter;
    call.scratch = &scratch;

    int lane = comm->lane;
    comm->lane = LANE_ALGORITHM;
    int error = choice.algorithm->run(&call);
    comm->lane = lane;

    for (struct scratch *next; scratch.first; scratch.first = next) {
        next = scratch.first->next;
        free(scratch.first);
    }
    return error;
}
