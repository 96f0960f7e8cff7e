#include "trace/traffic.h"

#include "check/describe.h"
#include "coll/exchange.h"
#include "coll/fold.h"
#include "os/clock.h"

static struct traffic *traffic_of(struct instrument *instrument)
{
    return container_of(instrument, struct traffic, instrument);
}

static struct meter *meter_of(struct instrument *instrument, const struct rank *rank)
{
    return &traffic_of(instrument)->meters[rank->id];
}

/* Relaxed: a sum has one writer at a time, and publishes nothing else. */
static void add(_Atomic double *sum, double amount)
{
    atomic_store_explicit(sum, atomic_load_explicit(sum, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

static void message_sent(struct instrument *self, const struct message_note *note,
                         const struct view *data)
{
    (void)data;
    add(&meter_of(self, note->sender)->to[note->receiver->id], (double)note->bytes);
}

static void window_accessed(struct instrument *self, const struct convene_comm *comm, int member,
                            size_t bytes)
{
    add(&meter_of(self, comm->rank)->to[id_of(comm, member)], (double)bytes);
}

/* Collectives count as the data that each rank has for each other, whatever route it takes. */

static double bytes_in(struct view view)
{
    return (double)view_bytes(view);
}

static void count_to(struct meter *meter, const struct convene_comm *comm, int member, double bytes)
{
    if (member >= 0 && member != comm->index)
        add(&meter->to[id_of(comm, member)], bytes);
}

static void count_to_peers(struct meter *meter, const struct convene_comm *comm, double bytes)
{
    if (comm->peers.count == comm->rank->job->size)
        add(&meter->to_all, bytes);
    else
        for (int i = 0; i < comm->peers.count; i++)
            count_to(meter, comm, comm->peers.first + i, bytes);
}

static void count_exchange(struct meter *meter, const struct convene_comm *comm,
                           const struct collective_call *call)
{
    const struct pattern *pattern = &patterns[call->kind];
    if (pattern->from_root && call->root != comm->index)
        return;
    if (pattern->sparse)
        for (int i = 0; i < call->neighbours->count; i++)
            count_to(meter, comm, call->neighbours->targets[i],
                     bytes_in(block_of(&call->send, pattern->sends_many, i)));
    else if (pattern->sends_many && call->send.spread)
        for (int i = 0; i < comm->peers.count; i++)
            count_to(meter, comm, comm->peers.first + i, bytes_in(blocks_at(&call->send, i)));
    else
        count_to_peers(meter, comm, bytes_in(call->send.view));
}

/* Between groups, a rank does not know how the other group cuts up the result. */
static void count_reduce_scatter(struct meter *meter, const struct convene_comm *comm,
                                 const struct collective_call *call)
{
    double element = (double)call->send.view.layout->size;
    if (call->send.spread && !comm_is_inter(comm)) {
        for (int i = 0; i < comm->size; i++)
            count_to(meter, comm, i, (double)numbers_at(call->send.spread->counts, i) * element);
        return;
    }
    int blocks = comm_is_inter(comm) ? comm->size - comm->peers.count : comm->size;
    count_to_peers(meter, comm,
                   (double)reduce_scatter_count(call, blocks) * element / comm->peers.count);
}

static void count_collective(struct meter *meter, const struct convene_comm *comm,
                             const struct collective_call *call)
{
    switch (call->kind) {
    case COLL_GATHER:
    case COLL_REDUCE:
        if (call->root != ROOT_ELSEWHERE && call->root != comm->index)
            count_to(meter, comm, call->root, bytes_in(call->send.view));
        break;
    case COLL_BCAST:
    case COLL_SCATTER:
    case COLL_ALLGATHER:
    case COLL_ALLTOALL:
    case COLL_NEIGHBOR_ALLGATHER:
    case COLL_NEIGHBOR_ALLTOALL:
        count_exchange(meter, comm, call);
        break;
    case COLL_ALLREDUCE: /* a reduce-scatter and an allgather */
        count_to_peers(meter, comm, 2 * bytes_in(call->send.view) / comm->peers.count);
        break;
    case COLL_REDUCE_SCATTER:
        count_reduce_scatter(meter, comm, call);
        break;
    case COLL_SCAN:
    case COLL_EXSCAN:
        if (comm->index + 1 < comm->size)
            count_to(meter, comm, comm->index + 1, bytes_in(call->send.view));
        break;
    default:
        break;
    }
}

/* One that an algorithm carries out is counted by its messages. */
static int operation_event(struct instrument *self, struct operation *operation,
                           enum operation_event event)
{
    if (event == OPERATION_ENDS && operation->kind->type == OPERATION_COLLECTIVE &&
        !operation->error && collective_of(operation)->engine != &barrier_engine)
        count_collective(meter_of(self, operation->comm->rank), operation->comm,
                         &collective_of(operation)->call);
    return CONVENE_OK;
}

/* Load is processor time, so it does not depend on how many ranks share a processor. */

static _Thread_local struct stopwatch {
    int64_t job;     /* known by its traffic's `began` */
    int64_t left_at; /* the thread's processor time when it last left a call */
    int depth;
} stopwatch;

static void rank_starts(struct instrument *self, struct rank *rank)
{
    (void)rank;
    stopwatch = (struct stopwatch){traffic_of(self)->began, clock_read(CLOCK_THREAD_CPUTIME_ID), 0};
}

static void call_begins(struct instrument *self, struct rank *rank)
{
    int64_t now = clock_read(CLOCK_THREAD_CPUTIME_ID);
    if (stopwatch.job != traffic_of(self)->began) /* a thread that has joined */
        stopwatch = (struct stopwatch){traffic_of(self)->began, now, 0};
    if (stopwatch.depth++ == 0)
        add(&meter_of(self, rank)->load, (double)(now - stopwatch.left_at));
}

static void call_ends(struct instrument *self, struct rank *rank)
{
    (void)self, (void)rank;
    if (stopwatch.depth > 0 && --stopwatch.depth == 0)
        stopwatch.left_at = clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static void destroy(struct instrument *self)
{
    free((void *)traffic_of(self)->matrix);
    free(traffic_of(self));
}

int traffic_attach(struct job *job, bool measures_load, struct traffic **attached)
{
    /* Rows lie a cache line apart. The pages of pairs that never talk take no memory. */
    size_t ranks = (size_t)job->size, row = ranks + CACHE_LINE / sizeof(double);
    _Atomic double *matrix = calloc(ranks * row, sizeof *matrix);
    struct traffic *traffic = *attached =
        matrix ? allocate_zeroed_lines(sizeof *traffic + ranks * sizeof *traffic->meters) : NULL;
    if (!traffic) {
        free((void *)matrix);
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for the traffic of %d ranks", job->size);
    }
    traffic->size = job->size;
    traffic->matrix = matrix;
    traffic->began = clock_now();
    for (size_t id = 0; id < ranks; id++)
        traffic->meters[id].to = matrix + id * row;
    traffic->instrument = (struct instrument){.rank_starts = measures_load ? rank_starts : NULL,
                                              .call_begins = measures_load ? call_begins : NULL,
                                              .call_ends = measures_load ? call_ends : NULL,
                                              .message_sent = message_sent,
                                              .window_accessed = window_accessed,
                                              .operation_event = operation_event,
                                              .destroy = destroy};
    instrument_attach(job, &traffic->instrument);
    return CONVENE_OK;
}
