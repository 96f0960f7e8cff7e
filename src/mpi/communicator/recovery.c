/* User-Level Failure Mitigation: the MPIX_Comm_ functions. */
#include <limits.h>

#include "coll/ballot.h"
#include "mpi/collective/plan.h"
#include "mpi/group.h"
#include "mpi/request.h"

MPIX_FUNCTION(Comm_revoke, (MPI_Comm, comm))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    plans_revoke(self, found);
    comm_revoke(found->core);
    return MPI_SUCCESS;
}

MPIX_FUNCTION(Comm_is_revoked, (MPI_Comm, comm), (int *, answer))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(give(answer, team_is_revoked(found->core->team)));
    if (!*answer)
        rank_stand_aside(self->core);
    return MPI_SUCCESS;
}

/* Who has died. A program may ask in a loop, so these let other ranks run. */

static int publish_dead(struct mpi_rank *self, MPI_Comm comm, bool only_acknowledged,
                        MPI_Group *failed)
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    rank_stand_aside(self->core);
    struct convene_comm *core = found->core;
    int *members = malloc((size_t)core->size * sizeof *members);
    if (!members)
        return fail_no_memory();
    int dead = team_list_dead(core->team, members);
    int error = mpi_group_publish_list(self, core->team, members,
                                       only_acknowledged ? core->acknowledged : dead, failed);
    free(members);
    return error;
}

MPIX_FUNCTION(Comm_get_failed, (MPI_Comm, comm), (MPI_Group *, failed))
{
    return publish_dead(self, comm, false, failed);
}

MPIX_FUNCTION(Comm_failure_get_acked, (MPI_Comm, comm), (MPI_Group *, failed))
{
    return publish_dead(self, comm, true, failed);
}

MPIX_FUNCTION(Comm_ack_failed, (MPI_Comm, comm), (int, num_to_ack), (int *, num_acked))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(not_negative(MPI_ERR_ARG, num_to_ack));
    TRY(need(num_acked));
    rank_stand_aside(self->core);
    return give(num_acked, comm_acknowledge(found->core, num_to_ack));
}

MPIX_FUNCTION(Comm_failure_ack, (MPI_Comm, comm))
{
    return Comm_ack_failed_body(self, comm, INT_MAX, &(int){0});
}

/* Agreeing and shrinking */

struct voting {
    struct mpi_request request; /* in the nonblocking forms */
    struct vote vote;
    /* Where the result goes: one of the two, and neither once it is there. */
    int *flags;
    MPI_Comm *newcomm;
};
FITS_REQUEST(struct voting);

static int deliver(struct mpi_rank *self, const struct mpi_comm *comm, struct voting *voting,
                   int error)
{
    if (voting->flags)
        *voting->flags = voting->vote.flags;
    if (voting->newcomm && !error)
        error = mpi_comm_publish(self, comm, voting->vote.part, voting->newcomm, NULL);
    voting->flags = NULL;
    voting->newcomm = NULL;
    return error;
}

static int outcome(struct mpi_rank *self, struct mpi_request *request, MPI_Status *status)
{
    return deliver(self, request->comm, (struct voting *)request,
                   mpi_request_plain_outcome(self, request, status));
}

/* It blocks unless there is a `request`. */
static int vote(struct mpi_rank *self, struct mpi_comm *comm, int *flags, MPI_Comm *newcomm,
                MPI_Request *request)
{
    static const struct request_kind kind = {.outcome = outcome};
    struct voting blocking;
    struct mpi_request *made = &blocking.request;
    if (request)
        TRY(mpi_request_create(self, &kind, comm, request, &made));
    struct voting *voting = (struct voting *)made;
    voting->flags = flags;
    voting->newcomm = newcomm;
    vote_start(comm->core, &voting->vote, flags ? BALLOT_AGREE : BALLOT_SHRINK, flags ? *flags : 0);
    made->operation = &voting->vote.operation;
    if (request)
        return MPI_SUCCESS;
    operation_wait(made->operation);
    return deliver(self, comm, voting, from_core(operation_result(made->operation)));
}

MPIX_FUNCTION(Comm_agree, (MPI_Comm, comm), (int *, flags))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(need(flags));
    return vote(self, found, flags, NULL, NULL);
}

MPIX_FUNCTION(Comm_iagree, (MPI_Comm, comm), (int *, flags), (MPI_Request *, request))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(need(flags));
    TRY(need(request));
    return vote(self, found, flags, NULL, request);
}

MPIX_FUNCTION(Comm_shrink, (MPI_Comm, comm), (MPI_Comm *, newcomm))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(give(newcomm, MPI_COMM_NULL));
    return vote(self, found, NULL, newcomm, NULL);
}

MPIX_FUNCTION(Comm_ishrink, (MPI_Comm, comm), (MPI_Comm *, newcomm), (MPI_Request *, request))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(give(newcomm, MPI_COMM_NULL));
    TRY(need(request));
    return vote(self, found, NULL, newcomm, request);
}
