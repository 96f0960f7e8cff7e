/* New communicators whose ranks share no old one, or only part of one. The ranks of a group meet in
 * a muster. So do the leaders of two groups, and each then tells its own group. */
#include "coll/collective.h"
#include "mpi/binding.h"
#include "mpi/comm.h"
#include "mpi/communicator/muster.h"
#include "mpi/group.h"

/* The team of the ranks that the call lists. */
static struct team_result found_team(struct job *job, const struct muster_call *call,
                                     const struct muster_call *first)
{
    (void)first;
    struct team *team = team_create(job, call->count, call->ids, call->first_group);
    return (struct team_result){team, team ? MPI_SUCCESS : fail_no_memory()};
}

static int publish_part(struct mpi_rank *self, const struct mpi_comm *parent, struct team *team,
                        int member, MPI_Comm *newcomm)
{
    return mpi_comm_publish(self, parent, team_adopt(team, member), newcomm, NULL);
}

/* One group */

static int create_group(struct mpi_rank *self, struct mpi_comm *parent,
                        const struct mpi_group *members, enum muster_purpose purpose, int tag,
                        MPI_Comm *newcomm)
{
    TRY(give(newcomm, MPI_COMM_NULL));
    if (members->rank == MPI_UNDEFINED)
        return MPI_SUCCESS;
    struct muster_call call = {purpose,
                               tag,
                               members->ids,
                               members->size,
                               .quorum = members->size,
                               .next = members->ids[(members->rank + 1) % members->size],
                               .decide = found_team};
    struct team *team;
    TRY(muster_attend(parent->core, &call, &team));
    return publish_part(self, parent, team, members->rank, newcomm);
}

MPI_FUNCTION(Comm_create_group, (MPI_Comm, comm), (MPI_Group, group), (int, tag),
             (MPI_Comm *, newcomm))
{
    struct mpi_comm *parent;
    const struct mpi_group *members;
    TRY(mpi_intracomm_find(self, comm, &parent));
    TRY(mpi_subgroup_find(self, parent, group, &members));
    TRY(not_negative(MPI_ERR_TAG, tag));
    return create_group(self, parent, members, MUSTER_SUBGROUP, tag, newcomm);
}

/* Two groups */

/* Lists the ranks of both groups in `call`, in an order that their leaders agree on. Free `ids`. */
static int list_both(struct team *own, const int *others, int other_count, struct muster_call *call)
{
    for (int i = 0; i < other_count; i++)
        if (team_index_of(own, others[i]) >= 0)
            return fail(MPI_ERR_COMM, "rank %d of MPI_COMM_WORLD is in both groups", others[i]);
    call->count = own->size + other_count;
    int *ids = malloc((size_t)call->count * sizeof *ids);
    if (!ids)
        return fail_no_memory();
    bool own_goes_first = own->members[0].rank->id < others[0];
    for (int i = 0; i < own->size; i++)
        ids[own_goes_first ? i : other_count + i] = own->members[i].rank->id;
    memcpy(ids + (own_goes_first ? own->size : 0), others, (size_t)other_count * sizeof *ids);
    call->ids = ids;
    call->first_group = own_goes_first ? own->size : other_count;
    return MPI_SUCCESS;
}

/* A fault may keep some members from hearing of it, so the job holds it until all have. */
static struct team_result found_joint_team(struct job *job, const struct muster_call *call,
                                           const struct muster_call *first)
{
    struct team_result result = found_team(job, call, first);
    if (result.team)
        team_entrust_to_job(result.team);
    return result;
}

static int check_leader_is_remote(struct team *own, int id, int remote_leader)
{
    if (team_index_of(own, id) >= 0)
        return fail(MPI_ERR_RANK, "remote_leader (%d) is in the local group", remote_leader);
    return MPI_SUCCESS;
}

/* For leaders that each bring their own team, or the error that their group has had. */
static struct team_result join_teams(struct job *job, const struct muster_call *own,
                                     const struct muster_call *first)
{
    int error = first->brought.error ? first->brought.error : own->brought.error;
    if (error)
        return (struct team_result){NULL, fail(error, "the remote group could not meet")};
    const struct team *other = first->brought.team;
    int *others = malloc((size_t)other->size * sizeof *others);
    for (int i = 0; others && i < other->size; i++)
        others[i] = other->members[i].rank->id;
    struct muster_call both = {0};
    error = others ? list_both(own->brought.team, others, other->size, &both) : fail_no_memory();
    struct team_result result =
        error ? (struct team_result){NULL, error} : found_joint_team(job, &both, NULL);
    free(others);
    free((void *)both.ids);
    return result;
}

/* A leader whose group has had an error comes all the same, to pass it on. */
static int meet_other_leader(struct mpi_rank *self, struct team_result own, MPI_Comm peer_comm,
                             int remote_leader, int tag, struct team **joint)
{
    struct mpi_comm *bridge;
    TRY(mpi_comm_find(self, peer_comm, &bridge));
    TRY(below(MPI_ERR_RANK, remote_leader, bridge->peers.count));
    int id = self->core->id;
    int other = bridge->core->team->members[bridge->peers.first + remote_leader].rank->id;
    TRY(check_leader_is_remote(own.team, other, remote_leader));

    int leaders[] = {id < other ? id : other, id < other ? other : id};
    struct muster_call call = {MUSTER_LEADERS, tag,   leaders,    2,
                               .quorum = 2,    other, join_teams, .brought = own};
    return muster_attend(bridge->core, &call, joint);
}

/* Collective: the leader passes on what came of its meeting with the other leader. */
static int spread_result(struct mpi_rank *self, struct mpi_comm *local, int leader,
                         struct team_result joint, MPI_Comm *newcomm)
{
    /* A leader's fatal error is best reported by the leader, who knows the cause. */
    if (joint.error && is_fatal(local->object.on_error))
        return joint.error;

    struct blocks buffer = {.view = view_of_bytes(&joint, sizeof joint)};
    struct collective bcast;
    bcast.call = (struct collective_call){buffer, buffer, .kind = COLL_BCAST, .root = leader};
    TRY(from_core(collective_run(local->core, &bcast)));
    if (joint.error)
        return local->rank == leader
                   ? joint.error
                   : fail(joint.error, "a leader could not make the communicator");
    /* Partner: itself. The last to hear takes the team back from the job. */
    if (atomic_fetch_add(&joint.team->members_told, 1) == joint.team->size - 1)
        team_reclaim_from_job(joint.team);
    bool goes_first = joint.team->members[0].rank == local->core->team->members[0].rank;
    int first = goes_first ? 0 : joint.team->size - local->size;
    return publish_part(self, local, joint.team, first + local->rank, newcomm);
}

MPI_FUNCTION(Intercomm_create, (MPI_Comm, local_comm), (int, local_leader), (MPI_Comm, peer_comm),
             (int, remote_leader), (int, tag), (MPI_Comm *, newcomm))
{
    struct mpi_comm *local;
    TRY(mpi_intracomm_find(self, local_comm, &local));
    TRY(below(MPI_ERR_RANK, local_leader, local->size));
    TRY(not_negative(MPI_ERR_TAG, tag));
    TRY(give(newcomm, MPI_COMM_NULL));

    /* All must be in the call, where none is killed, or one might never adopt its communicator. */
    struct collective barrier;
    barrier.call = (struct collective_call){.kind = COLL_BARRIER};
    struct team_result own = {local->core->team, from_core(collective_run(local->core, &barrier))};
    struct team_result joint = {0};
    char *cause = own.error ? error_take() : NULL;
    if (local->rank == local_leader)
        joint.error = meet_other_leader(self, own, peer_comm, remote_leader, tag, &joint.team);
    mpi_blame(&local->object);
    return own.error ? error_restore(own.error, cause)
                     : spread_result(self, local, local_leader, joint, newcomm);
}

/* From groups alone. Their ranks meet on MPI_COMM_WORLD. */

/* A tag only tells apart the calls that a rank's threads make at once, so a hash (FNV-1a) does. */
static int tag_of(const char *stringtag)
{
    uint32_t hash = 2166136261U;
    for (const char *letter = stringtag; *letter; letter++)
        hash = (hash ^ (unsigned char)*letter) * 16777619U;
    return (int)(hash >> 1);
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
    TRY(create_group(self, parent, members, MUSTER_FROM_GROUPS, tag_of(stringtag), newcomm));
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

static int meet_leader_of(struct mpi_rank *self, struct team *own, struct side other, int tag,
                          struct team **joint)
{
    const struct mpi_group *remote;
    int remote_leader = other.leader;
    TRY(mpi_group_find(self, other.group, &remote));
    TRY(below(MPI_ERR_RANK, remote_leader, remote->size));
    struct muster_call call = {MUSTER_FROM_GROUPS, tag, .quorum = 2, remote->ids[remote_leader],
                               found_joint_team};
    TRY(check_leader_is_remote(own, call.next, remote_leader));
    TRY(list_both(own, remote->ids, remote->size, &call));
    int error = muster_attend(self->comm_world.core, &call, joint);
    free((void *)call.ids);
    return error;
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
    int tag = tag_of(stringtag);
    TRY(create_group(self, parent, members, MUSTER_FROM_GROUPS, tag, &local_comm));
    TRY(mpi_comm_find(self, local_comm, &local));
    struct team_result joint = {0};
    if (local->rank == local_leader)
        joint.error = meet_leader_of(self, local->core->team, other, tag, &joint.team);
    mpi_blame_departing(&parent->object);
    int error = spread_result(self, local, local_leader, joint, newcomm);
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
