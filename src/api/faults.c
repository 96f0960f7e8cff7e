/* The native API's deaths and recovery. */
#include <convene/faults.h>

#include "api/arguments.h"
#include "coll/ballot.h"
#include "team/faults.h"

static int check_one_process(const convene_comm *comm)
{
    return comm->rank->job->bridge ? fail_argument("this call needs all ranks in one process")
                                   : CONVENE_OK;
}

static int die(convene_comm *comm)
{
    TRY(check_one_process(comm));
    if (!atomic_load(&comm->rank->is_dead))
        comm->rank->job->die(comm->rank);
    return fail_as_barred(comm);
}

int convene_die(convene_comm *comm)
{
    TRY(api_enter(comm, THIS_CALL));
    return api_exit(comm->rank, die(comm));
}

static int revoke_comm(convene_comm *comm)
{
    TRY(check_one_process(comm));
    if (atomic_load(&comm->rank->is_dead))
        return fail_as_barred(comm);
    comm_revoke(comm);
    return CONVENE_OK;
}

int convene_revoke(convene_comm *comm)
{
    TRY(api_enter(comm, THIS_CALL));
    return api_exit(comm->rank, revoke_comm(comm));
}

int convene_is_revoked(convene_comm *comm, bool *is_revoked)
{
    TRY(named(__func__, check_pointer(is_revoked, "`is_revoked`")));
    TRY(api_enter(comm, THIS_CALL));
    if (!(*is_revoked = team_is_revoked(comm->team)))
        rank_stand_aside(comm->rank);
    return api_exit(comm->rank, CONVENE_OK);
}

static int shrink(convene_comm *comm, convene_comm **survivors)
{
    TRY(check_pointer(survivors, "the new communicator's address"));
    *survivors = NULL;
    TRY(check_one_process(comm));
    struct vote vote;
    TRY(vote_run(comm, &vote, BALLOT_SHRINK, 0));
    team_retain(comm->team);
    vote.part->parent = comm;
    *survivors = vote.part;
    return CONVENE_OK;
}

int convene_shrink(convene_comm *comm, convene_comm **survivors)
{
    TRY(api_enter(comm, THIS_CALL));
    return api_exit(comm->rank, shrink(comm, survivors));
}

static int agree(convene_comm *comm, int *flags)
{
    TRY(check_pointer(flags, "`flags`"));
    TRY(check_one_process(comm));
    struct vote vote;
    int error = vote_run(comm, &vote, BALLOT_AGREE, *flags);
    *flags = vote.flags;
    return error;
}

int convene_agree(convene_comm *comm, int *flags)
{
    TRY(api_enter(comm, THIS_CALL));
    return api_exit(comm->rank, agree(comm, flags));
}

int convene_get_failed(convene_comm *comm, int *ranks, int *count)
{
    TRY(named(__func__, check_pointer(count, "`count`")));
    TRY(api_enter(comm, THIS_CALL));
    rank_stand_aside(comm->rank);
    *count = team_list_dead(comm->team, ranks);
    return api_exit(comm->rank, CONVENE_OK);
}

int convene_ack_failed(convene_comm *comm, int most, int *count)
{
    if (most < 0)
        return fail_argument("%s: `most` is %d, but cannot be negative", __func__, most);
    TRY(api_enter(comm, THIS_CALL));
    rank_stand_aside(comm->rank);
    int acknowledged = comm_acknowledge(comm, most);
    if (count)
        *count = acknowledged;
    return api_exit(comm->rank, CONVENE_OK);
}
