/* A communicator's life, and what can be asked of one. */
#include "mpi/comm.h"

#include "coll/collective.h"
#include "mpi/binding.h"
#include "mpi/group.h"
#include "mpi/message/send_buffer.h"
#include "mpi/request.h"
#include "mpi/topology/topology.h"

void mpi_comm_discard(struct mpi_rank *self, void *comm)
{
    mpi_comm_release(self, comm);
}

const struct handle_kind mpi_comm_kind = {"communicator", "MPI_COMM_NULL", MPI_COMM_NULL,
                                          MPI_ERR_COMM, .discard = mpi_comm_discard};

int mpi_intercomm_find(struct mpi_rank *self, MPI_Comm handle, struct mpi_comm **comm)
{
    TRY(mpi_comm_find(self, handle, comm));
    if (!mpi_comm_is_inter(*comm))
        return fail(MPI_ERR_COMM, "this call needs an intercommunicator");
    return MPI_SUCCESS;
}

void mpi_comm_attach(struct mpi_comm *comm, struct convene_comm *core)
{
    bool is_inter = comm_is_inter(core);
    comm->core = core;
    comm->peers = core->peers;
    comm->first = is_inter && core->peers.first == 0 ? core->peers.count : 0;
    comm->size = is_inter ? core->size - core->peers.count : core->size;
    comm->rank = core->index - comm->first;
}

int mpi_comm_create(struct mpi_rank *self, const struct mpi_comm *parent, struct mpi_comm **comm)
{
    void *handle;
    struct mpi_comm *made = handle_allocate(&self->handles, &mpi_comm_kind, sizeof *made, &handle);
    if (!made)
        return MPI_ERR_NO_MEM;
    *made = (struct mpi_comm){.references = 1};
    mpi_object_init(&made->object, &mpi_comm_kind, handle);
    mpi_errhandler_inherit(self, &made->object, &parent->object);
    *comm = made;
    return MPI_SUCCESS;
}

int mpi_comm_publish(struct mpi_rank *self, const struct mpi_comm *parent,
                     struct convene_comm *core, MPI_Comm *handle, struct mpi_comm **comm)
{
    struct mpi_comm *made = NULL;
    int error = core ? mpi_comm_create(self, parent, &made) : MPI_SUCCESS;
    if (error)
        comm_release(core);
    else if (made)
        mpi_comm_attach(made, core);
    *handle = made ? made->object.handle : MPI_COMM_NULL;
    if (comm)
        *comm = made;
    return error;
}

void mpi_comm_withdraw(struct mpi_rank *self, struct mpi_comm *comm)
{
    handle_destroy(&self->handles, comm->object.handle);
    mpi_comm_release(self, comm);
}

void mpi_comm_destroy(struct mpi_rank *self, struct mpi_comm *comm)
{
    mpi_object_destroy(self, &comm->object);
    mpi_info_clear(&comm->hints);
    topology_release(comm->topology);
    send_buffer_free(comm->send_buffer);
    if (comm->core)
        comm_release(comm->core);
}

void mpi_comm_free(struct mpi_rank *self, struct mpi_comm *comm)
{
    mpi_comm_destroy(self, comm);
    free(comm);
}

int mpi_comm_split(struct mpi_comm *comm, int colour, int key, struct convene_comm **part)
{
    struct collective split;
    split.call = (struct collective_call){.kind = COLL_SPLIT, .colour = colour, .key = key};
    TRY(from_core(collective_run(comm->core, &split)));
    *part = split.call.part;
    return MPI_SUCCESS;
}

int mpi_comm_expect_size(struct mpi_rank *self, MPI_Comm *handle, int size, const char *subject)
{
    struct mpi_comm *comm = handle_object(&self->handles, &mpi_comm_kind, *handle);
    if (!comm || comm->size == size)
        return MPI_SUCCESS;
    int agreeing = comm->size;
    mpi_comm_withdraw(self, comm);
    *handle = MPI_COMM_NULL;
    return fail(
        MPI_ERR_NOT_SAME,
        "ranks disagree on %s: the one that this rank gives has %d ranks, but is given by %d",
        subject, size, agreeing);
}

static const char *predefined_name(MPI_Comm comm)
{
    if (comm == MPI_COMM_WORLD)
        return "MPI_COMM_WORLD";
    return comm == MPI_COMM_SELF ? "MPI_COMM_SELF" : NULL;
}

static int give_up(struct mpi_rank *self, MPI_Comm *comm, bool awaits_messages)
{
    struct mpi_comm *found;
    TRY(need(comm));
    TRY(mpi_comm_find(self, *comm, &found));
    if (predefined_name(*comm))
        return fail(MPI_ERR_COMM, "%s cannot be freed", predefined_name(*comm));
    TRY(mpi_attributes_delete(self, &found->object));
    if (awaits_messages)
        mpi_orphans_await(self, found);
    mpi_blame(NULL);
    mpi_comm_withdraw(self, found);
    *comm = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

MPI_FUNCTION(Comm_free, (MPI_Comm *, comm))
{
    return give_up(self, comm, false);
}

/* There is no connection to close, but afterwards the buffers of freed requests may be reused. */
MPI_FUNCTION(Comm_disconnect, (MPI_Comm *, comm))
{
    return give_up(self, comm, true);
}

MPI_FUNCTION(Comm_get_parent, (MPI_Comm *, parent))
{
    TRY(need(parent));
    *parent = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

MPI_FUNCTION(Comm_rank, (MPI_Comm, comm), (int *, rank))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return give(rank, found->rank);
}

MPI_FUNCTION(Comm_size, (MPI_Comm, comm), (int *, size))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return give(size, found->size);
}

MPI_FUNCTION(Comm_remote_size, (MPI_Comm, comm), (int *, size))
{
    struct mpi_comm *found;
    TRY(mpi_intercomm_find(self, comm, &found));
    return give(size, found->peers.count);
}

MPI_FUNCTION(Comm_test_inter, (MPI_Comm, comm), (int *, answer))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return give(answer, mpi_comm_is_inter(found));
}

static struct range own_group(const struct mpi_comm *comm)
{
    return (struct range){comm->first, comm->size};
}

MPI_FUNCTION(Comm_group, (MPI_Comm, comm), (MPI_Group *, group))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return mpi_group_publish(self, found->core->team, own_group(found), group);
}

MPI_FUNCTION(Comm_remote_group, (MPI_Comm, comm), (MPI_Group *, group))
{
    struct mpi_comm *found;
    TRY(mpi_intercomm_find(self, comm, &found));
    return mpi_group_publish(self, found->core->team, found->peers, group);
}

/* MPI_CONGRUENT, MPI_SIMILAR or MPI_UNEQUAL. */
static int compare_members(const struct team *a, struct range in_a, struct team *b,
                           struct range in_b)
{
    int result = in_a.count == in_b.count ? MPI_CONGRUENT : MPI_UNEQUAL;
    for (int i = 0; i < in_a.count && result != MPI_UNEQUAL; i++) {
        int place = team_index_of(b, a->members[in_a.first + i].rank->id) - in_b.first;
        if (place != i)
            result = place >= 0 && place < in_b.count ? MPI_SIMILAR : MPI_UNEQUAL;
    }
    return result;
}

MPI_FUNCTION(Comm_compare, (MPI_Comm, first), (MPI_Comm, second), (int *, result))
{
    struct mpi_comm *a, *b;
    TRY(mpi_comm_find(self, first, &a));
    TRY(mpi_comm_find(self, second, &b));
    if (a == b)
        return give(result, MPI_IDENT);
    int local = compare_members(a->core->team, own_group(a), b->core->team, own_group(b));
    int remote = compare_members(a->core->team, a->peers, b->core->team, b->peers);
    return give(result, local > remote ? local : remote); /* the results ascend in unlikeness */
}

MPI_FUNCTION(Comm_set_name, (MPI_Comm, comm), (const char *, name))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(mpi_name_set(&found->object, name));
    instruments_call(self->core->job, comm_named, found->core, name);
    return MPI_SUCCESS;
}

MPI_FUNCTION(Comm_get_name, (MPI_Comm, comm), (char *, name), (int *, length))
{
    struct mpi_comm *found;
    if (comm == MPI_COMM_NULL)
        return mpi_give_string("MPI_COMM_NULL", MPI_MAX_OBJECT_NAME, name, length);
    TRY(mpi_comm_find(self, comm, &found));
    return mpi_name_get(&found->object, predefined_name(comm), name, length);
}

MPI_FUNCTION(Comm_set_info, (MPI_Comm, comm), (MPI_Info, info))
{
    struct mpi_comm *found;
    const struct mpi_info *hints;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(mpi_hints_find(self, info, &hints));
    return mpi_info_merge(&found->hints, hints);
}

MPI_FUNCTION(Comm_get_info, (MPI_Comm, comm), (MPI_Info *, info))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(mpi_info_set(&found->hints, "mpi_memory_alloc_kinds", "mpi,system"));
    return mpi_info_publish(self, &found->hints, info);
}

MPI_CONVERSIONS(Comm, MPI_Comm);
