/* How ranks tell each other about edges while they build a graph. Rank 0 sorts the post, so time
 * and memory follow the number of ranks and edges, and not of pairs of ranks. */
#include "mpi/topology/topology.h"

/* Rank 0's: for each rank, how many bytes of notes come from or go to it, and where they lie. */
struct post {
    int64_t *bytes, *offsets;
    struct note *gathered, *sorted;
};

/* Returns the total. */
static size_t lay_end_to_end(const struct post *post, int ranks)
{
    int64_t total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        post->offsets[rank] = total;
        total += post->bytes[rank];
    }
    return (size_t)total;
}

/* A gather or scatter of each rank's `own` block. Rank 0 has them end to end at `all`. Unless they
 * are all of a size, there is a `post` that gives their sizes. */
static int run(struct mpi_comm *comm, enum collective_kind kind, struct view own, void *all,
               const struct post *post)
{
    struct spread spread;
    struct blocks one = {.view = own}, many = {.view = view_of_bytes(all, post ? 0 : own.count)};
    if (post && comm->rank == 0) {
        spread = (struct spread){{post->bytes, true}, {post->offsets, true}, NULL};
        many.spread = &spread;
    }
    struct collective collective;
    collective.call =
        (struct collective_call){kind == COLL_GATHER ? one : many, kind == COLL_GATHER ? many : one,
                                 .kind = kind, .irregular = post != NULL};
    return from_core(collective_run(comm->core, &collective));
}

static void sort_by_receiver(const struct post *post, size_t count, int ranks)
{
    const int64_t size = sizeof(struct note);
    memset(post->bytes, 0, (size_t)ranks * sizeof *post->bytes);
    for (size_t i = 0; i < count; i++)
        post->bytes[post->gathered[i].to] += size;
    lay_end_to_end(post, ranks);
    for (size_t i = 0; i < count; i++) {
        int64_t *next = &post->offsets[post->gathered[i].to];
        post->sorted[*next / size] = post->gathered[i];
        *next += size;
    }
    lay_end_to_end(post, ranks);
}

static int collect(struct mpi_comm *comm, struct view own, struct post *post)
{
    int ranks = comm->rank == 0 ? comm->size : 0; /* that this one keeps the post for */
    if (!(post->bytes = calloc(2 * (size_t)ranks + 1, sizeof *post->bytes)))
        return fail_no_memory();
    post->offsets = post->bytes + ranks;
    int64_t bytes = (int64_t)own.count;
    TRY(run(comm, COLL_GATHER, view_of_bytes(&bytes, sizeof bytes), post->bytes, NULL));
    size_t count = lay_end_to_end(post, ranks) / sizeof(struct note);
    if (!(post->gathered = calloc(2 * count + 1, sizeof *post->gathered)))
        return fail_no_memory();
    post->sorted = post->gathered + count;
    TRY(run(comm, COLL_GATHER, own, post->gathered, post));
    sort_by_receiver(post, count, ranks);
    return MPI_SUCCESS;
}

static int hand_out(struct mpi_comm *comm, const struct post *post, struct note **received,
                    size_t *count)
{
    int64_t bytes = 0;
    TRY(run(comm, COLL_SCATTER, view_of_bytes(&bytes, sizeof bytes), post->bytes, NULL));
    *count = (size_t)bytes / sizeof **received;
    if (!(*received = calloc(*count + 1, sizeof **received)))
        return fail_no_memory();
    return run(comm, COLL_SCATTER, view_of_bytes(*received, (size_t)bytes), post->sorted, post);
}

int notes_deliver(struct mpi_comm *comm, struct note *notes, size_t count, struct note **received,
                  size_t *received_count)
{
    for (size_t i = 0; i < count; i++)
        notes[i].from = comm->rank;
    *received = NULL;
    struct post post = {0};
    int error = collect(comm, view_of_bytes(notes, count * sizeof *notes), &post);
    if (!error)
        error = hand_out(comm, &post, received, received_count);
    free(post.bytes);
    free(post.gathered);
    return error;
}

/* Matching edges. A note's `value` is the number of an edge into its sender. */

enum { TAKEN = -1 };

/* The first note from `rank` that no edge has taken, or NULL. Those taken come before the rest. */
static struct note *first_untaken(struct note *notes, size_t count, int rank)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (notes[middle].from < rank ||
            (notes[middle].from == rank && notes[middle].value == TAKEN))
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && notes[low].from == rank ? &notes[low] : NULL;
}

/* Between two ranks, the nth edge out of the one is the nth edge into the other. */
static void take_notes(struct topology *topology, struct note *notes, size_t count)
{
    for (int edge = 0; edge < topology->out.count; edge++) {
        struct note *note = first_untaken(notes, count, topology->out.ranks[edge]);
        if (note) {
            topology->arrivals[edge] = note->value;
            note->value = TAKEN;
        } else {
            topology->unmatched = topology->out.ranks[edge];
        }
    }
    for (size_t i = 0; i < count; i++)
        if (notes[i].value != TAKEN)
            topology->unmatched = notes[i].from;
}

int topology_match_edges(struct mpi_comm *comm)
{
    struct topology *topology = comm->topology;
    size_t indegree = (size_t)topology->in.count, count;
    struct note *notes = calloc(indegree + 1, sizeof *notes), *received;
    if (!notes)
        return fail_no_memory();
    for (size_t edge = 0; edge < indegree; edge++)
        notes[edge] = (struct note){.to = topology->in.ranks[edge], .value = (int)edge};
    int error = notes_deliver(comm, notes, indegree, &received, &count);
    if (!error)
        take_notes(topology, received, count);
    free(notes);
    free(received);
    return error;
}
