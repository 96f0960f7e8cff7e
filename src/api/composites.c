/* Collectives that are made of others. */
#include "api/request.h"
#include "p2p/p2p.h"

/* A round that moves nothing, but fails everywhere unless all ranks give the same count and type
 * and none has a `refusal`. */
static int agree(struct call call, convene_comm *comm, enum collective_kind kind, struct view shape,
                 int root, int refusal)
{
    TRY(api_enter(comm, call));
    struct collective collective = {
        .call = {.kind = kind, .send = {.view = shape}, .root = root, .refusal = refusal}};
    return api_exit(comm->rank, collective_run(comm, &collective));
}

/* The last items of some consecutive ranks. Tails can be joined, so a scan finds every rank's
 * predecessors in time linear in the ranks. */
struct tail {
    size_t bytes;
    char items[];
};

static size_t tail_size(size_t capacity)
{
    return round_up(sizeof(struct tail) + capacity, _Alignof(struct tail));
}

static void join_tails(void *left, const void *right, size_t count, void *capacity)
{
    (void)count; /* always 1 */
    struct tail *earlier = left;
    const struct tail *later = right;
    size_t kept = min_size(earlier->bytes, *(size_t *)capacity - later->bytes);
    memmove(earlier->items, earlier->items + earlier->bytes - kept, kept);
    memcpy(earlier->items + kept, later->items, later->bytes);
    earlier->bytes = kept + later->bytes;
}

static int make_tail(struct view items, struct view before, const size_t *found, struct tail **tail)
{
    TRY(check_buffer(items, 1, "buffer of items"));
    TRY(check_buffer(before, 1, "buffer for predecessors"));
    TRY(check_pointer(found, "`found`"));
    if (!(*tail = calloc(1, tail_size(view_bytes(before)))))
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for %zu items", before.count);
    size_t count = min_size(items.count, before.count);
    (*tail)->bytes = count * items.layout->size;
    if (items.base)
        copy_bytes((*tail)->items, view_slice(items, items.count - count, count).base,
                   (*tail)->bytes);
    return CONVENE_OK;
}

int convene_predecessors(convene_comm *comm, const void *items, size_t count, void *before,
                         size_t wanted, convene_type type, size_t *found)
{
    struct layout sized;
    struct view result = {before, NULL, wanted};
    struct tail *tail = NULL;
    int refusal = find_layout(type, &sized, &result.layout);
    if (!refusal)
        refusal =
            make_tail((struct view){(char *)items, result.layout, count}, result, found, &tail);
    int error = agree(THIS_CALL, comm, COLL_PREDECESSORS, result, 0, refusal);
    if (!error && tail) {
        size_t capacity = view_bytes(result);
        error = convene_exscan(comm, CONVENE_IN_PLACE, tail, 1, CONVENE_SIZED(tail_size(capacity)),
                               &(convene_operator){join_tails, &capacity}, NULL, NULL);
        size_t bytes = error || comm->index == 0 ? 0 : tail->bytes;
        if (before)
            copy_bytes(before, tail->items, bytes);
        *found = bytes / result.layout->size;
    }
    free(tail);
    return error;
}

static int check_borrow(const convene_comm *comm, struct view lent, int root, const void **view)
{
    TRY(check_pointer(view, "the view's address"));
    TRY(check_rank(comm, root, "the root"));
    return root == comm->index ? check_buffer(lent, 1, "buffer") : CONVENE_OK;
}

static int make_copy(struct view lent, struct copy **copy)
{
    size_t bytes;
    if (__builtin_mul_overflow(lent.count, lent.layout->size, &bytes) || bytes > PTRDIFF_MAX ||
        !(*copy = malloc(sizeof **copy + bytes)))
        return fail(CONVENE_ERR_NO_MEMORY, "no memory to copy %zu elements", lent.count);
    return CONVENE_OK;
}

int convene_borrow(convene_comm *comm, const void *buffer, size_t count, convene_type type,
                   int root, const void **view)
{
    struct layout sized;
    struct view lent = {(char *)buffer, NULL, count};
    int refusal = find_layout(type, &sized, &lent.layout);
    if (!refusal && comm)
        refusal = check_borrow(comm, lent, root, view);
    struct copy *copy = NULL;
    if (!refusal && comm && comm->team->span && root != comm->index)
        refusal = make_copy(lent, &copy);
    int error = agree(THIS_CALL, comm, COLL_BORROW, lent, root, refusal);
    if (error) {
        free(copy);
        return error;
    }
    *view = copy ? copy->data : buffer;
    if (copy) {
        copy->older = comm->copies;
        comm->copies = copy;
    }
    return comm->team->span ? convene_bcast(comm, (void *)*view, count, type, root)
                            : convene_bcast(comm, view, sizeof *view, CONVENE_BYTE, root);
}

/* A fault fails the round at once, but the lender must not go on while a survivor still reads. */
static COLD void await_borrowers(convene_comm *comm)
{
    char *cause = error_take();
    struct view nothing = view_of_bytes(NULL, 0);
    for (struct address to = {.lane = LANE_IRREVOCABLE}; to.peer < comm->size; to.peer++)
        send_run(comm, nothing, to, SEND_BUFFERED);
    for (struct address from = {.lane = LANE_IRREVOCABLE}; from.peer < comm->size; from.peer++)
        receive_run(comm, nothing, from, NULL);
    error_restore(CONVENE_OK, cause);
}

int convene_give_back(convene_comm *comm, const void *view)
{
    TRY(api_enter(comm, THIS_CALL));
    struct collective round = {
        .call = {.kind = COLL_GIVE_BACK, .send = {.view = view_of_bytes(NULL, 0)}}};
    int error = collective_run(comm, &round);
    if (error == CONVENE_ERR_RANK_FAILED || error == CONVENE_ERR_REVOKED)
        await_borrowers(comm);
    TRY(api_exit(comm->rank, error));
    struct copy **link = &comm->copies;
    while (*link && (*link)->data != view)
        link = &(*link)->older;
    struct copy *copy = *link;
    if (copy)
        *link = copy->older;
    free(copy);
    return CONVENE_OK;
}
