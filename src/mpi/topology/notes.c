/* How ranks tell each other about edges while they build a graph. */
#include "mpi/topology/topology.h"

/* For each rank, how many bytes of notes go to or come from it, and where they lie. */
struct batches {
    int64_t *bytes, *offsets;
    size_t total;
};

static void lay_end_to_end(struct batches *batches, int ranks)
{
    batches->total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        batches->offsets[rank] = (int64_t)batches->total;
        batches->total += (size_t)batches->bytes[rank];
    }
}

static int alltoall(struct mpi_comm *comm, struct blocks send, struct blocks recv)
{
    struct collective exchange;
    exchange.call = (struct collective_call){send, recv, .kind = COLL_ALLTOALL,
                                             .irregular = send.spread != NULL};
    return from_core(collective_run(comm->core, &exchange));
}

static struct spread spread_of(struct batches batches)
{
    return (struct spread){{batches.bytes, true}, {batches.offsets, true}, NULL};
}

static void sort_by_receiver(const struct mpi_comm *comm, const struct note *notes, size_t count,
                             struct batches *out, struct note *sorted)
{
    for (size_t i = 0; i < count; i++)
        out->bytes[notes[i].to] += (int64_t)sizeof *notes;
    lay_end_to_end(out, comm->size);
    for (size_t i = 0; i < count; i++) {
        struct note *place = &sorted[(size_t)out->offsets[notes[i].to] / sizeof *notes];
        *place = notes[i];
        place->from = comm->rank;
        out->offsets[notes[i].to] += (int64_t)sizeof *notes;
    }
    lay_end_to_end(out, comm->size);
}

static int exchange(struct mpi_comm *comm, const struct note *sorted, struct batches out,
                    struct batches *in, struct note **received)
{
    TRY(alltoall(comm, (struct blocks){.view = view_of_bytes(out.bytes, sizeof *out.bytes)},
                 (struct blocks){.view = view_of_bytes(in->bytes, sizeof *in->bytes)}));
    lay_end_to_end(in, comm->size);
    if (!(*received = malloc(in->total + 1)))
        return fail_no_memory();
    struct spread outgoing = spread_of(out), incoming = spread_of(*in);
    return alltoall(comm, (struct blocks){view_of_bytes(sorted, 0), &outgoing},
                    (struct blocks){view_of_bytes(*received, 0), &incoming});
}

int notes_deliver(struct mpi_comm *comm, const struct note *notes, size_t count,
                  struct note **received, size_t *received_count)
{
    size_t ranks = (size_t)comm->size;
    int64_t *numbers = calloc(1, 4 * ranks * sizeof *numbers + count * sizeof *notes);
    *received = NULL;
    if (!numbers)
        return fail_no_memory();
    struct batches out = {numbers, numbers + ranks, 0},
                   in = {numbers + 2 * ranks, numbers + 3 * ranks, 0};
    struct note *sorted = (struct note *)(numbers + 4 * ranks);
    sort_by_receiver(comm, notes, count, &out, sorted);
    int error = exchange(comm, sorted, out, &in, received);
    *received_count = in.total / sizeof *notes;
    free(numbers);
    return error;
}

/* Between two ranks, the nth edge out of the one is the nth edge into the other. `next` holds, for
 * each rank, the first of its notes that no edge has taken. */
static void take_notes(struct topology *topology, const struct note *notes, size_t count,
                       size_t *next)
{
    for (size_t i = count; i-- > 0;)
        next[notes[i].from] = i;
    for (int edge = 0; edge < topology->out.count; edge++) {
        int target = topology->out.ranks[edge];
        if (next[target] < count && notes[next[target]].from == target)
            topology->arrivals[edge] = notes[next[target]++].value;
        else
            topology->unmatched = target;
    }
    for (size_t i = 0; i < count; i++)
        if (next[notes[i].from] <= i)
            topology->unmatched = notes[i].from;
}

int topology_match_edges(struct mpi_comm *comm)
{
    struct topology *topology = comm->topology;
    size_t indegree = (size_t)topology->in.count, count;
    struct note *notes = calloc(indegree + 1, sizeof *notes), *received = NULL;
    size_t *next = calloc((size_t)comm->size, sizeof *next);
    for (size_t edge = 0; notes && edge < indegree; edge++)
        notes[edge] = (struct note){.to = topology->in.ranks[edge], .value = (int)edge};
    int error =
        notes && next ? notes_deliver(comm, notes, indegree, &received, &count) : fail_no_memory();
    if (!error)
        take_notes(topology, received, count, next);
    free(notes);
    free(received);
    free(next);
    return error;
}
