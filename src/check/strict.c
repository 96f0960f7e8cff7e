#include "check/strict.h"

#include "check/describe.h"
#include "os/source.h"
#include "p2p/mailbox.h"
#include "request/spin.h"

int strict_lend(struct rank *rank, struct usage usage, struct loan **loan)
{
    spin_forget();
    int error = loan_begin(&strict_of(rank)->ledger, rank->call, usage, loan);
    if (*loan && (error = claims_admit(rank, &(*loan)->usage))) {
        loan_forgive(*loan);
        *loan = NULL;
    }
    return error;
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
    if (comm_is_inter(comm) || call->kind == COLL_BARRIER) /* which sets no other argument */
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
    if (collective->signature.bytes == 0)
        return;
    struct sides sides = sides_of(call, collective->operation.comm->index);
    if (sides.send || sides.recv)
        collective->signature.type = layout_exact_signature(
            (sides.send ? call->send : call->recv).view.layout, collective->signature.type);
}

static bool is_ready_send(struct call call)
{
    return strcasestr(call.name, "rsend") != NULL;
}

/* A ready send is a standard one here, but other libraries may drop it if it comes too early. */
static int check_readiness(const struct operation *operation)
{
    struct rank *rank = operation->comm->rank;
    _Atomic bool *has_ready_sends = &rank->job->strict->has_ready_sends;
    if (operation->kind->type == OPERATION_SEND && is_ready_send(operation->origin))
        *has_ready_sends = true;
    if (operation->kind->type != OPERATION_RECEIVE || !*has_ready_sends ||
        operation_pattern(operation)->context % TEAM_LANES != 0)
        return CONVENE_OK;
    rank_progress(rank);
    const struct match_entry *entry =
        match_find_message(&rank->mailbox->messages, *operation_pattern(operation));
    const struct transfer *early =
        entry ? container_of(entry, struct message, entry)->transfer : NULL;
    if (!early || !is_ready_send(early->origin))
        return CONVENE_OK;
    return fail(CONVENE_ERR_MISUSE,
                "rank %d's %s%s began before this receive\n  likely fix: use MPI_Send, or start "
                "the receive first and tell the sender so",
                early->sender->id, early->origin.name, source_of(early->origin.site));
}

static int begin(struct operation *operation)
{
    struct rank *rank = operation->comm->rank;
    int error = check_readiness(operation);
    if (!error)
        error = strict_lend(rank, usage_of(operation), &operation->loan);
    if (error && !strict_of(rank)->refusal && rank->job->end)
        strict_of(rank)->refusal = strdup(convene_error_message());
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
    order_note(operation, event);
    if (event != OPERATION_RESUMES) /* which may be only an attempt */
        spin_forget();
    if (event == OPERATION_BEGINS)
        return begin(operation);
    if (event == OPERATION_ENDS && operation->error) {
        free(strict_of(rank)->refusal);
        strict_of(rank)->refusal = NULL;
    }
    if (!loan)
        return CONVENE_OK;
    bool fills = event == OPERATION_MATCHES || event == OPERATION_RESUMES;
    if (fills || event == OPERATION_FILLED || event == OPERATION_RESTS) {
        (fills ? loan_begin_filling : loan_end_filling)(loan);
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
    if (strict_of(rank)->unsealed)
        claim_seal(strict_of(rank)->unsealed);
    strict_of(rank)->unsealed = NULL;
    loans_seal(&strict_of(rank)->ledger);
    char *refusal = strict_of(rank)->refusal;
    if (!refusal)
        return;
    strict_of(rank)->refusal = NULL;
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
        claims_destroy(&strict->ranks[id].claims);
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
    for (int id = 0; id < job->size; id++) {
        list_init(&strict->ranks[id].ledger);
        claims_init(&strict->ranks[id].claims);
    }
    instrument_attach(job, &strict->instrument);
    return CONVENE_OK;
}
