#include "check/strict.h"

#include "check/describe.h"
#include "os/source.h"

struct strict_rank {
    struct list ledger;
    char *
        refusal; /* of an operation that began in the present call, until the program hears of it */
};

struct strict {
    struct instrument instrument;
    int size;
    struct strict_rank ranks[];
};

static struct strict_rank *own(const struct rank *rank)
{
    return &rank->job->strict->ranks[rank->id];
}

struct list *strict_ledger(const struct rank *rank)
{
    return &own(rank)->ledger;
}

/* What operations use */

static void add_view(struct footprint *footprint, struct view view)
{
    footprint_add(footprint, view, view_bytes(view));
}

/* How many blocks a rank has in each buffer. */
enum blocks_used { NO_BLOCK, ONE_BLOCK, BLOCK_PER_RANK };

struct sides {
    enum blocks_used send, recv;
};

static struct sides sides_of(const struct collective_call *call, int member)
{
    bool is_root = call->root == member;
    switch (call->kind) {
    case COLL_BCAST:
        return is_root ? (struct sides){ONE_BLOCK, NO_BLOCK} : (struct sides){NO_BLOCK, ONE_BLOCK};
    case COLL_GATHER:
        return (struct sides){ONE_BLOCK, is_root ? BLOCK_PER_RANK : NO_BLOCK};
    case COLL_SCATTER:
        return (struct sides){is_root ? BLOCK_PER_RANK : NO_BLOCK, ONE_BLOCK};
    case COLL_ALLGATHER:
        return (struct sides){ONE_BLOCK, BLOCK_PER_RANK};
    case COLL_ALLTOALL:
        return (struct sides){BLOCK_PER_RANK, BLOCK_PER_RANK};
    case COLL_REDUCE:
        return (struct sides){ONE_BLOCK, is_root ? ONE_BLOCK : NO_BLOCK};
    case COLL_REDUCE_SCATTER:
        return (struct sides){BLOCK_PER_RANK, ONE_BLOCK};
    case COLL_ALLREDUCE:
    case COLL_SCAN:
        return (struct sides){ONE_BLOCK, ONE_BLOCK};
    case COLL_EXSCAN:
        return (struct sides){ONE_BLOCK, member > 0 ? ONE_BLOCK : NO_BLOCK};
    default:
        return (struct sides){NO_BLOCK, NO_BLOCK};
    }
}

static void add_blocks(struct footprint *footprint, const struct blocks *blocks,
                       enum blocks_used used, int ranks)
{
    const struct spread *spread = blocks->spread;
    if (used == ONE_BLOCK)
        add_view(footprint, blocks->view);
    if (used == BLOCK_PER_RANK && !spread)
        add_view(footprint, view_slice(blocks->view, 0, blocks->view.count * (size_t)ranks));
    for (size_t rank = 0, end = 0; used == BLOCK_PER_RANK && spread && rank < (size_t)ranks;
         rank++) {
        size_t count = (size_t)numbers_at(spread->counts, (int)rank);
        if (count > 0)
            add_view(footprint, spread->offsets.array ? blocks_at(blocks, (int)rank)
                                                      : view_slice(blocks->view, end, count));
        end += count;
    }
}

static struct usage usage_of_collective(const struct collective *collective)
{
    const struct convene_comm *comm = collective->operation.comm;
    const struct collective_call *call = &collective->call;
    struct usage usage = {0};
    if (comm_is_inter(comm))
        return usage;
    struct sides sides = sides_of(call, comm->index);
    bool has_only_send = call->kind == COLL_SCATTER || call->kind == COLL_REDUCE_SCATTER;
    if (call->in_place)
        *(has_only_send ? &sides.recv : &sides.send) = NO_BLOCK;
    bool overwrites_send = call->in_place && call->kind == COLL_REDUCE_SCATTER;
    add_blocks(overwrites_send ? &usage.written : &usage.read, &call->send, sides.send, comm->size);
    add_blocks(&usage.written, &call->recv, sides.recv, comm->size);
    return usage;
}

/* The library's own messages use buffers that a collective has borrowed already. */
static struct usage usage_of(const struct operation *operation)
{
    struct usage usage = {0};
    enum operation_type type = operation->kind->type;
    if (type == OPERATION_COLLECTIVE)
        return usage_of_collective(collective_of(operation));
    if (type == OPERATION_SEND && send_of(operation)->to.lane == 0)
        add_view(&usage.read, send_of(operation)->data);
    if (type == OPERATION_RECEIVE && operation_pattern(operation)->context % TEAM_LANES == 0)
        add_view(&usage.written, receive_of(operation)->buffer);
    return usage;
}

/* The hooks */

/* Has ranks compare their types to the letter. */
static void sign_exactly(struct collective *collective)
{
    const struct collective_call *call = &collective->call;
    struct sides sides = sides_of(call, collective->operation.comm->index);
    if (collective->signature.bytes > 0 && (sides.send || sides.recv))
        collective->signature.type = layout_exact_signature(
            (sides.send ? call->send : call->recv).view.layout, collective->signature.type);
}

static int begin(struct operation *operation)
{
    struct rank *rank = operation->comm->rank;
    int error = loan_begin(strict_ledger(rank), rank->call, usage_of(operation), &operation->loan);
    if (error && !own(rank)->refusal && rank->job->end)
        own(rank)->refusal = strdup(convene_error_message());
    if (operation->kind->type == OPERATION_COLLECTIVE) {
        sign_exactly(container_of(operation, struct collective, operation));
        if (operation->loan)
            loan_begin_filling(operation->loan);
    }
    return error;
}

static int operation_event(struct instrument *self, struct operation *operation,
                           enum operation_event event)
{
    (void)self;
    struct rank *rank = operation->comm->rank;
    struct loan *loan = operation->loan;
    if (event == OPERATION_BEGINS)
        return begin(operation);
    if (event == OPERATION_ENDS && operation->error) {
        free(own(rank)->refusal);
        own(rank)->refusal = NULL;
    }
    if (!loan)
        return CONVENE_OK;
    if (event == OPERATION_MATCHES || event == OPERATION_FILLED) {
        (event == OPERATION_MATCHES ? loan_begin_filling : loan_end_filling)(loan);
        return CONVENE_OK;
    }
    operation->loan = NULL;
    if (event == OPERATION_ENDS)
        return loan_end(loan, rank->call);
    loan_forgive(loan);
    return CONVENE_OK;
}

/* An MPI program might hang before it came to wait for a request that was refused. */
static void call_ends(struct instrument *self, struct rank *rank)
{
    (void)self;
    loans_seal(strict_ledger(rank));
    char *refusal = own(rank)->refusal;
    if (!refusal)
        return;
    own(rank)->refusal = NULL;
    error_restore(CONVENE_ERR_MISUSE, refusal);
    rank_fail_fatally(rank, fail(CONVENE_ERR_MISUSE, "rank %d: in %s%s: %s", rank->id,
                                 rank->call.name, source_of(rank->call.site), refusal));
}

static void destroy(struct instrument *self)
{
    struct strict *strict = container_of(self, struct strict, instrument);
    for (int id = 0; id < strict->size; id++) {
        list_for_each (link, &strict->ranks[id].ledger)
            loan_forgive(container_of(link, struct loan, link));
        free(strict->ranks[id].refusal);
    }
    free(strict);
}

int strict_attach(struct job *job)
{
    if (!job->options.strict)
        return CONVENE_OK;
    struct strict *strict = job->strict =
        calloc(1, sizeof *strict + (size_t)job->size * sizeof *strict->ranks);
    if (!strict)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for the strict checks");
    strict->instrument = (struct instrument){
        .call_ends = call_ends, .operation_event = operation_event, .destroy = destroy};
    strict->size = job->size;
    for (int id = 0; id < job->size; id++)
        list_init(&strict->ranks[id].ledger);
    instrument_attach(job, &strict->instrument);
    return CONVENE_OK;
}
