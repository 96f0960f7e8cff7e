/* New communicators whose ranks share no old one, or only part of one. A leader makes the team and
 * sends the others its address, on a lane that the program's messages do not use.
 *
 * It first makes sure that all are in the call, where none can die. Otherwise the team might have a
 * member that neither adopts it nor departs from it. */
#include "coll/collective.h"
#include "mpi/binding.h"
#include "mpi/comm.h"
#include "mpi/group.h"
#include "p2p/p2p.h"

/* What a leader tells the others. */
struct invitation {
    struct team *team; /* NULL after an error */
    int first;         /* the member that is rank 0 of the hearer's group */
    int error;
};

/* Where in a communicator the ranks of one call meet. */
struct venue {
    int tag, lane;
};

static int tell(struct mpi_comm *comm, struct address to, struct invitation invitation)
{
    return from_core(
        send_run(comm->core, view_of_bytes(&invitation, sizeof invitation), to, SEND_STANDARD));
}

static int hear(struct mpi_comm *comm, struct address from, struct invitation *invitation)
{
    return from_core(
        receive_run(comm->core, view_of_bytes(invitation, sizeof *invitation), from, NULL));
}

/* A revocation may keep its invitations from arriving, so the job holds it until all have. */
static int found_team(struct job *job, int size, const int *ids, int first_group,
                      struct team **team)
{
    if (!(*team = team_create(job, size, ids, first_group)))
        return fail_no_memory();
    team_entrust_to_job(*team);
    return MPI_SUCCESS;
}

static int accept_invitation(struct mpi_rank *self, const struct mpi_comm *parent,
                             struct invitation invitation, int rank, MPI_Comm *newcomm)
{
    if (invitation.error)
        return fail(invitation.error, "a leader could not make the communicator");
    if (atomic_fetch_add(&invitation.team->invitations_accepted, 1) == invitation.team->size - 1)
        team_reclaim_from_job(invitation.team);
    return mpi_comm_publish(self, parent, team_adopt(invitation.team, invitation.first + rank),
                            newcomm, NULL);
}

static int lead_group(struct mpi_comm *parent, const struct mpi_group *members, struct venue venue,
                      struct invitation *invitation)
{
    struct team *old = parent->core->team;
    struct address member = {.tag = venue.tag, .lane = venue.lane};
    for (int i = 1; i < members->size; i++) {
        member.peer = team_index_of(old, members->ids[i]);
        int error = hear(parent, member, &(struct invitation){0});
        invitation->error = error ? error : invitation->error;
    }
    if (!invitation->error)
        invitation->error = found_team(old->job, members->size, members->ids, 0, &invitation->team);
    int error = invitation->error;
    for (int i = 1; i < members->size; i++) {
        member.peer = team_index_of(old, members->ids[i]);
        int failure = tell(parent, member, *invitation);
        error = error ? error : failure;
    }
    return error;
}

static int create_group(struct mpi_rank *self, struct mpi_comm *parent,
                        const struct mpi_group *members, struct venue venue, MPI_Comm *newcomm)
{
    TRY(give(newcomm, MPI_COMM_NULL));
    if (members->rank == MPI_UNDEFINED)
        return MPI_SUCCESS;

    struct invitation invitation = {0};
    struct address leader = {team_index_of(parent->core->team, members->ids[0]), venue.tag,
                             venue.lane};
    if (members->rank == 0) {
        TRY(lead_group(parent, members, venue, &invitation));
    } else {
        TRY(tell(parent, leader, invitation));
        TRY(hear(parent, leader, &invitation));
    }
    return accept_invitation(self, parent, invitation, members->rank, newcomm);
}

MPI_FUNCTION(Comm_create_group, (MPI_Comm, comm), (MPI_Group, group), (int, tag),
             (MPI_Comm *, newcomm))
{
    struct mpi_comm *parent;
    const struct mpi_group *members;
    TRY(mpi_intracomm_find(self, comm, &parent));
    TRY(mpi_subgroup_find(self, parent, group, &members));
    TRY(not_negative(MPI_ERR_TAG, tag));
    return create_group(self, parent, members, (struct venue){tag, LANE_CREATE_GROUP}, newcomm);
}

/* A team with the members of `first` on one side and those of `second` on the other. */
static int join_teams(struct team *first, const struct team *second, struct team **joined)
{
    for (int i = 0; i < second->size; i++)
        if (team_index_of(first, second->members[i].rank->id) >= 0)
            return fail(MPI_ERR_COMM, "rank %d of MPI_COMM_WORLD is in both groups",
                        second->members[i].rank->id);
    int size = first->size + second->size;
    int *ids = malloc((size_t)size * sizeof *ids);
    for (int i = 0; ids && i < size; i++)
        ids[i] = (i < first->size ? first->members[i] : second->members[i - first->size]).rank->id;
    int error = ids ? found_team(first->job, size, ids, first->size, joined) : fail_no_memory();
    free(ids);
    return error;
}

/* The leader with the higher id shows its team to the other, and waits while that one joins them.
 * One whose group has had an `error` comes all the same, to pass it on. */
static int meet_other_leader(struct mpi_rank *self, struct team *own, int error, MPI_Comm peer_comm,
                             int remote_leader, struct venue venue, struct invitation *invitation)
{
    struct mpi_comm *bridge;
    TRY(mpi_comm_find(self, peer_comm, &bridge));
    TRY(below(MPI_ERR_RANK, remote_leader, bridge->peers.count));
    struct address other = {bridge->peers.first + remote_leader, venue.tag, venue.lane};
    int other_id = bridge->core->team->members[other.peer].rank->id;
    if (team_index_of(own, other_id) >= 0)
        return fail(MPI_ERR_RANK, "remote_leader (%d) is in the local group", remote_leader);

    if (other_id < self->core->id) {
        TRY(tell(bridge, other, (struct invitation){.team = own, .error = error}));
        int failure = hear(bridge, other, invitation);
        if (failure) /* the other may yet read it */
            team_entrust_to_job(own);
        TRY(error ? error : failure);
        return invitation->error
                   ? fail(invitation->error, "the remote leader could not join the two groups")
                   : MPI_SUCCESS;
    }
    struct invitation shown;
    TRY(hear(bridge, other, &shown));
    if (!error)
        error = shown.error ? fail(shown.error, "the remote group could not meet")
                            : join_teams(own, shown.team, &invitation->team);
    TRY(tell(bridge, other, (struct invitation){invitation->team, own->size, error}));
    return error;
}

/* Collective: the leader passes on what came of its meeting with the other leader. */
static int spread_invitation(struct mpi_rank *self, struct mpi_comm *local, int leader,
                             struct invitation invitation, MPI_Comm *newcomm)
{
    /* A leader's fatal error is best reported by the leader, who knows the cause. */
    if (invitation.error && is_fatal(local->object.on_error))
        return invitation.error;

    struct blocks buffer = {.view = view_of_bytes(&invitation, sizeof invitation)};
    struct collective bcast;
    bcast.call = (struct collective_call){buffer, buffer, .kind = COLL_BCAST, .root = leader};
    TRY(from_core(collective_run(local->core, &bcast)));
    if (local->rank == leader && invitation.error)
        return invitation.error;
    return accept_invitation(self, local, invitation, local->rank, newcomm);
}

MPI_FUNCTION(Intercomm_create, (MPI_Comm, local_comm), (int, local_leader), (MPI_Comm, peer_comm),
             (int, remote_leader), (int, tag), (MPI_Comm *, newcomm))
{
    struct mpi_comm *local;
    TRY(mpi_intracomm_find(self, local_comm, &local));
    TRY(below(MPI_ERR_RANK, local_leader, local->size));
    TRY(not_negative(MPI_ERR_TAG, tag));
    TRY(give(newcomm, MPI_COMM_NULL));

    struct invitation invitation = {0};
    struct collective barrier;
    barrier.call = (struct collective_call){.kind = COLL_BARRIER};
    int absence = from_core(collective_run(local->core, &barrier));
    if (local->rank == local_leader)
        invitation.error =
            meet_other_leader(self, local->core->team, absence, peer_comm, remote_leader,
                              (struct venue){tag, LANE_INTERCOMM}, &invitation);
    mpi_blame(&local->object);
    TRY(absence);
    return spread_invitation(self, local, local_leader, invitation, newcomm);
}

/* From groups alone. Their ranks meet on MPI_COMM_WORLD, whose numbers are the groups' ids. The
 * program has not named it, so its being revoked does not matter. */

/* A tag only tells apart the calls that a rank's threads make at once, so a hash (FNV-1a) does. */
static struct venue venue_of(const char *stringtag)
{
    uint32_t hash = 2166136261U;
    for (const char *letter = stringtag; *letter; letter++)
        hash = (hash ^ (unsigned char)*letter) * 16777619U;
    return (struct venue){(int)(hash >> 1), LANE_IRREVOCABLE};
}

/* MPI_COMM_WORLD's team with the call's own error handler, which from now on hears of its errors.
 * Let go of the handler with mpi_errhandler_drop(). */
static int stand_in_for_parent(struct mpi_rank *self, MPI_Errhandler errhandler,
                               struct mpi_comm *parent)
{
    *parent = (struct mpi_comm){.core = self->comm_world.core};
    mpi_object_init(&parent->object, &mpi_comm_kind, MPI_COMM_NULL);
    TRY(mpi_errhandler_set(self, &parent->object, errhandler));
    mpi_blame_departing(&parent->object);
    return MPI_SUCCESS;
}

/* Gives a new communicator, if any, its hints. */
static int add_hints(struct mpi_rank *self, const struct mpi_info *hints, MPI_Comm *newcomm)
{
    struct mpi_comm *made = handle_object(&self->handles, &mpi_comm_kind, *newcomm);
    int error = made ? mpi_info_merge(&made->hints, hints) : MPI_SUCCESS;
    if (error) {
        mpi_comm_withdraw(self, made);
        *newcomm = MPI_COMM_NULL;
    }
    return error;
}

static int create_from_group(struct mpi_rank *self, struct mpi_comm *parent, MPI_Group group,
                             const char *stringtag, MPI_Info info, MPI_Comm *newcomm)
{
    const struct mpi_group *members;
    const struct mpi_info *hints;
    TRY(mpi_group_find(self, group, &members));
    TRY(need(stringtag));
    TRY(mpi_hints_find(self, info, &hints));
    TRY(create_group(self, parent, members, venue_of(stringtag), newcomm));
    return add_hints(self, hints, newcomm);
}

MPI_FUNCTION(Comm_create_from_group, (MPI_Group, group), (const char *, stringtag),
             (MPI_Info, info), (MPI_Errhandler, errhandler), (MPI_Comm *, newcomm))
{
    struct mpi_comm parent;
    TRY(stand_in_for_parent(self, errhandler, &parent));
    int error = create_from_group(self, &parent, group, stringtag, info, newcomm);
    mpi_errhandler_drop(self, &parent.object);
    return error;
}

/* One group of an intercommunicator. */
struct side {
    MPI_Group group;
    int leader;
};

static int meet_leader_of(struct mpi_rank *self, struct team *own, struct side other,
                          struct venue venue, struct invitation *invitation)
{
    const struct mpi_group *remote;
    int remote_leader = other.leader;
    TRY(mpi_group_find(self, other.group, &remote));
    TRY(below(MPI_ERR_RANK, remote_leader, remote->size));
    return meet_other_leader(self, own, MPI_SUCCESS, MPI_COMM_WORLD, remote->ids[remote_leader],
                             venue, invitation);
}

static int join_groups(struct mpi_rank *self, struct mpi_comm *parent, struct side own,
                       struct side other, const char *stringtag, MPI_Info info, MPI_Comm *newcomm)
{
    const struct mpi_group *members;
    const struct mpi_info *hints;
    int local_leader = own.leader;
    TRY(mpi_group_find(self, own.group, &members));
    TRY(need(stringtag));
    TRY(mpi_hints_find(self, info, &hints));
    TRY(give(newcomm, MPI_COMM_NULL));
    if (members->rank == MPI_UNDEFINED || other.group == MPI_GROUP_EMPTY)
        return MPI_SUCCESS;
    TRY(below(MPI_ERR_RANK, local_leader, members->size));

    MPI_Comm local_comm;
    struct mpi_comm *local;
    struct venue venue = venue_of(stringtag);
    TRY(create_group(self, parent, members, venue, &local_comm));
    TRY(mpi_comm_find(self, local_comm, &local));
    struct invitation invitation = {0};
    if (local->rank == local_leader)
        invitation.error = meet_leader_of(self, local->core->team, other, venue, &invitation);
    mpi_blame_departing(&parent->object);
    int error = spread_invitation(self, local, local_leader, invitation, newcomm);
    mpi_comm_withdraw(self, local);
    return error ? error : add_hints(self, hints, newcomm);
}

MPI_FUNCTION(Intercomm_create_from_groups, (MPI_Group, local_group), (int, local_leader),
             (MPI_Group, remote_group), (int, remote_leader), (const char *, stringtag),
             (MPI_Info, info), (MPI_Errhandler, errhandler), (MPI_Comm *, newcomm))
{
    struct mpi_comm parent;
    TRY(stand_in_for_parent(self, errhandler, &parent));
    int error = join_groups(self, &parent, (struct side){local_group, local_leader},
                            (struct side){remote_group, remote_leader}, stringtag, info, newcomm);
    mpi_errhandler_drop(self, &parent.object);
    return error;
}
