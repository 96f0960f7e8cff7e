/* Asking about communicators, and making new ones from old. */
#include "api/request.h"

int convene_rank(const convene_comm *comm)
{
    return comm ? comm->index : -1;
}

int convene_size(const convene_comm *comm)
{
    return comm ? comm->size : -1;
}

int convene_comm_free(convene_comm *comm)
{
    if (!comm)
        return CONVENE_OK;
    if (comm->freed)
        return fail_argument("%s: the communicator has already been freed", __func__);
    struct rank *rank = comm->rank;
    rank_enter(rank, THIS_CALL);
    comm->freed = true;
    comm_release(comm);
    rank_exit(rank);
    return native_release_if_idle(rank);
}

static int check_split(int colour, convene_comm **part)
{
    TRY(check_pointer(part, "the new communicator's address"));
    *part = NULL;
    if (colour < 0 && colour != CONVENE_UNDEFINED)
        return fail_argument("the colour is %d; it must be CONVENE_UNDEFINED or not negative",
                             colour);
    return CONVENE_OK;
}

static int split(struct call call, convene_comm *comm, int colour, int key, convene_comm **part)
{
    TRY(api_enter(comm, call));
    struct collective collective = {.call = {.kind = COLL_SPLIT,
                                             .colour = colour,
                                             .key = key,
                                             .refusal = check_split(colour, part)}};
    int error = collective_run(comm, &collective);
    if (!error && part && (*part = collective.call.part)) {
        team_retain(comm->team);
        (*part)->parent = comm;
    }
    return api_exit(comm->rank, error);
}

int convene_split(convene_comm *comm, int colour, int key, convene_comm **part)
{
    return split(THIS_CALL, comm, colour, key, part);
}

int convene_halve(convene_comm *comm, convene_comm **half)
{
    return split(THIS_CALL, comm, convene_rank(comm) >= (convene_size(comm) + 1) / 2, 0, half);
}

int convene_dup(convene_comm *comm, convene_comm **copy)
{
    return split(THIS_CALL, comm, 0, 0, copy);
}

convene_comm *convene_parent(const convene_comm *comm)
{
    return comm && comm->parent && !comm->parent->freed ? comm->parent : NULL;
}

static int translate(const convene_comm *from, int rank, const convene_comm *to, int *translated)
{
    TRY(check_pointer(from, "the first communicator"));
    TRY(check_pointer(to, "the second communicator"));
    TRY(check_pointer(translated, "the result's address"));
    TRY(check_rank(from, rank, "the rank"));
    if (from->team->job != to->team->job)
        return fail_argument("the communicators come from teams that were created apart");
    int index = team_index_of(to->team, from->team->members[rank].rank->id);
    *translated = index < 0 ? CONVENE_UNDEFINED : index;
    return CONVENE_OK;
}

int convene_translate(const convene_comm *from, int rank, const convene_comm *to, int *translated)
{
    return named(__func__, translate(from, rank, to, translated));
}
