/* Checks of the native API's arguments. Each returns CONVENE_OK or an error with its message. */
#ifndef CONVENE_API_ARGUMENTS_H
#define CONVENE_API_ARGUMENTS_H

#include "data/reducer.h"
#include "team/team.h"

#define fail_argument(...) fail(CONVENE_ERR_ARGUMENT, __VA_ARGS__)

/* Returns from the caller if `call` fails. */
#define TRY(call)             \
    do {                      \
        int error_ = (call);  \
        if (unlikely(error_)) \
            return error_;    \
    } while (0)

/* Puts the public function's name before the message of an error. */
COLD int name_error(const char *function, int error);

static inline int named(const char *function, int error)
{
    return likely(!error) ? CONVENE_OK : name_error(function, error);
}

static inline int check_pointer(const void *pointer, const char *name)
{
    return likely(pointer) ? CONVENE_OK : fail_argument("%s is NULL", name);
}

/* Begins a call on `comm`; api_exit() ends it. */
static inline int api_enter(const struct convene_comm *comm, struct call call)
{
    if (unlikely(!comm))
        return fail_argument("%s: the communicator is NULL", call.name);
    /* Relaxed: whoever hands a communicator to another thread orders that. */
    if (unlikely(comm->freed || (atomic_load_explicit(&comm->rank->left, memory_order_relaxed) &&
                                 !atomic_load(&comm->rank->is_dead))))
        return fail_argument("%s: the communicator has been freed, or its thread has ended",
                             call.name);
    rank_enter(comm->rank, call);
    return CONVENE_OK;
}

static inline int api_exit(struct rank *rank, int error)
{
    error = named(rank->call.name, error);
    rank_exit(rank);
    return error;
}

static inline int check_rank(const struct convene_comm *comm, int rank, const char *name)
{
    if (likely(rank >= 0 && rank < comm->size))
        return CONVENE_OK;
    return fail_argument("%s is %d, but the ranks are 0 to %d", name, rank, comm->size - 1);
}

/* The layout of a CONVENE_SIZED type is made in `sized`. NULL if `type` is not a type. */
const struct layout *sized_layout_of(convene_type type, struct layout *sized);

static inline int find_layout(convene_type type, struct layout *sized, const struct layout **layout)
{
    *layout =
        likely(type - 1 < BASIC_TYPE_END - 1) ? &basic_layouts[type] : sized_layout_of(type, sized);
    return likely(*layout) ? CONVENE_OK
                           : fail_argument("%llu is not a type, nor the CONVENE_SIZED of a size "
                                           "above 0",
                                           (unsigned long long)type);
}

/* Checks that `view` can start a buffer of so many `blocks`. */
static inline int check_buffer(struct view view, size_t blocks, const char *name)
{
    ptrdiff_t bytes;
    if (unlikely(__builtin_mul_overflow(view.count, view.layout->size, &bytes) ||
                 __builtin_mul_overflow(bytes, blocks, &bytes)))
        return fail_argument("a count of %zu is more than memory can hold; was it negative?",
                             view.count);
    if (unlikely(view.base == CONVENE_IN_PLACE))
        return fail_argument("the %s cannot be CONVENE_IN_PLACE here", name);
    if (unlikely(!view.base && bytes))
        return fail_argument("the %s is NULL, but the count is %zu", name, view.count);
    return CONVENE_OK;
}

static inline int check_apart(struct view send, struct view recv)
{
    uintptr_t from = (uintptr_t)send.base, to = (uintptr_t)recv.base;
    if (likely(!send.count || !recv.count || from >= to + view_bytes(recv) ||
               to >= from + view_bytes(send)))
        return CONVENE_OK;
    return fail_argument("the send and receive buffers overlap; use separate ones or, in a "
                         "collective, CONVENE_IN_PLACE");
}

int find_user_reducer(convene_op op, struct reducer *reducer);
COLD void explain_bad_operator(convene_type type, uintptr_t op);

static inline int find_reducer(convene_type type, convene_op op, struct reducer *reducer)
{
    uintptr_t number = (uintptr_t)op;
    if (number >= OPERATOR_END)
        return find_user_reducer(op, reducer);
    enum builtin_operator builtin = (enum builtin_operator)number;
    *reducer = (struct reducer){.identity = builtin};
    reducer->kernel = likely(type < BASIC_TYPE_END) ? builtin_reducer(type, builtin).kernel : NULL;
    if (likely(reducer->kernel))
        return CONVENE_OK;
    explain_bad_operator(type, number);
    return CONVENE_ERR_ARGUMENT;
}

#endif
