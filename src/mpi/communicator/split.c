/* New communicators that all ranks of an old one make together. */
#include "coll/collective.h"
#include "mpi/binding.h"
#include "mpi/comm.h"
#include "mpi/group.h"
#include "mpi/request.h"
#include "mpi/topology/topology.h"

/* Duplicates */

/* All of a duplicate but its team, which comes later. */
static int begin_duplicate(struct mpi_rank *self, struct mpi_comm *parent, MPI_Info info,
                           struct mpi_comm **copy)
{
    const struct mpi_info *hints;
    TRY(mpi_hints_find(self, info, &hints));
    TRY(mpi_comm_create(self, parent, copy));
    (*copy)->topology = topology_retain(parent->topology);
    int error = mpi_info_merge(&(*copy)->hints, hints);
    if (error)
        mpi_comm_withdraw(self, *copy);
    return error;
}

static int duplicate(struct mpi_rank *self, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm)
{
    struct mpi_comm *parent, *copy;
    struct convene_comm *core;
    TRY(mpi_comm_find(self, comm, &parent));
    TRY(give(newcomm, MPI_COMM_NULL));
    TRY(begin_duplicate(self, parent, info, &copy));
    int error = mpi_comm_split(parent, 0, 0, &core);
    if (!error) {
        mpi_comm_attach(copy, core);
        error = mpi_attributes_copy(self, &copy->object, &parent->object);
    }
    if (error)
        mpi_comm_withdraw(self, copy);
    else
        *newcomm = copy->object.handle;
    return error;
}

MPI_FUNCTION(Comm_dup, (MPI_Comm, comm), (MPI_Comm *, newcomm))
{
    return duplicate(self, comm, MPI_INFO_NULL, newcomm);
}

MPI_FUNCTION(Comm_dup_with_info, (MPI_Comm, comm), (MPI_Info, info), (MPI_Comm *, newcomm))
{
    return duplicate(self, comm, info, newcomm);
}

struct duplication {
    struct mpi_request request;
    struct collective split;
    struct mpi_comm *copy; /* until it has its team */
};
FITS_REQUEST(struct duplication);

/* Keeps the program from using a duplicate that has no team yet. */
static const struct handle_kind unfinished_kind = {
    "communicator whose MPI_Comm_idup has not completed", NULL, NULL, MPI_ERR_COMM,
    .discard = mpi_comm_discard};

static int finish_duplication(struct mpi_rank *self, struct mpi_request *request,
                              MPI_Status *status)
{
    struct duplication *duplication = (struct duplication *)request;
    int error = mpi_request_plain_outcome(self, request, status);
    if (duplication->copy && error) {
        mpi_comm_withdraw(self, duplication->copy);
    } else if (duplication->copy) {
        mpi_comm_attach(duplication->copy, duplication->split.call.part);
        handle_set_kind(&self->handles, duplication->copy->object.handle, &mpi_comm_kind);
    }
    duplication->copy = NULL;
    return error;
}

static int start_duplication(struct mpi_rank *self, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm,
                             MPI_Request *request)
{
    static const struct request_kind kind = {.outcome = finish_duplication, .is_collective = true};
    struct mpi_comm *parent, *copy;
    struct mpi_request *made;
    TRY(mpi_comm_find(self, comm, &parent));
    TRY(give(newcomm, MPI_COMM_NULL));
    TRY(begin_duplicate(self, parent, info, &copy));
    handle_set_kind(&self->handles, copy->object.handle, &unfinished_kind);
    int error = mpi_attributes_copy(self, &copy->object, &parent->object);
    if (error || (error = mpi_request_create(self, &kind, parent, request, &made))) {
        mpi_comm_withdraw(self, copy);
        return error;
    }
    struct duplication *duplication = (struct duplication *)made;
    duplication->copy = copy;
    duplication->split.call = (struct collective_call){.kind = COLL_SPLIT};
    collective_start(parent->core, &duplication->split);
    made->operation = &duplication->split.operation;
    return give(newcomm, copy->object.handle);
}

MPI_FUNCTION(Comm_idup, (MPI_Comm, comm), (MPI_Comm *, newcomm), (MPI_Request *, request))
{
    return start_duplication(self, comm, MPI_INFO_NULL, newcomm, request);
}

MPI_FUNCTION(Comm_idup_with_info, (MPI_Comm, comm), (MPI_Info, info), (MPI_Comm *, newcomm),
             (MPI_Request *, request))
{
    return start_duplication(self, comm, info, newcomm, request);
}

/* Parts */

static int split(struct mpi_rank *self, struct mpi_comm *parent, int colour, int key,
                 MPI_Comm *newcomm)
{
    struct convene_comm *core;
    TRY(give(newcomm, MPI_COMM_NULL));
    TRY(mpi_comm_split(parent, colour, key, &core));
    return mpi_comm_publish(self, parent, core, newcomm, NULL);
}

MPI_FUNCTION(Comm_split, (MPI_Comm, comm), (int, color), (int, key), (MPI_Comm *, newcomm))
{
    struct mpi_comm *parent;
    TRY(mpi_comm_find(self, comm, &parent));
    if (color < 0 && color != MPI_UNDEFINED)
        return fail(MPI_ERR_ARG, "color is %d, but must be MPI_UNDEFINED or not negative", color);
    return split(self, parent, color, key, newcomm);
}

/* All ranks share memory, and none is tied to any smaller part of the machine. */
MPI_FUNCTION(Comm_split_type, (MPI_Comm, comm), (int, type), (int, key), (MPI_Info, info),
             (MPI_Comm *, newcomm))
{
    struct mpi_comm *parent;
    const struct mpi_info *hints;
    TRY(mpi_comm_find(self, comm, &parent));
    TRY(mpi_hints_find(self, info, &hints));
    bool is_guided = type == MPI_COMM_TYPE_HW_GUIDED || type == MPI_COMM_TYPE_RESOURCE_GUIDED;
    if (!is_guided && type != MPI_COMM_TYPE_SHARED && type != MPI_COMM_TYPE_HW_UNGUIDED &&
        type != MPI_UNDEFINED)
        return fail(MPI_ERR_ARG, "type is %d, which is no MPI_COMM_TYPE_", type);
    const char *resource = is_guided ? mpi_info_value(hints, "mpi_hw_resource_type") : NULL;
    bool joins =
        type == MPI_COMM_TYPE_SHARED || (resource && !strcmp(resource, "mpi_shared_memory"));
    return split(self, parent, joins ? 0 : MPI_UNDEFINED, key, newcomm);
}

/* For a new communicator, or MPI_COMM_NULL, that is as large as the group. */
static int expect_order(struct mpi_rank *self, MPI_Comm *newcomm, const struct mpi_group *members)
{
    struct mpi_comm *made = handle_object(&self->handles, &mpi_comm_kind, *newcomm);
    for (int i = 0; made && i < members->size; i++) {
        if (made->core->team->members[made->first + i].rank->id != members->ids[i]) {
            mpi_comm_withdraw(self, made);
            *newcomm = MPI_COMM_NULL;
            return fail(MPI_ERR_NOT_SAME,
                        "ranks disagree on the order of the group, first at its rank %d", i);
        }
    }
    return MPI_SUCCESS;
}

MPI_FUNCTION(Comm_create, (MPI_Comm, comm), (MPI_Group, group), (MPI_Comm *, newcomm))
{
    struct mpi_comm *parent;
    const struct mpi_group *members;
    TRY(mpi_comm_find(self, comm, &parent));
    TRY(mpi_subgroup_find(self, parent, group, &members));
    if (members->rank == MPI_UNDEFINED)
        return split(self, parent, MPI_UNDEFINED, 0, newcomm);
    /* Ranks may give different groups that do not overlap, so any member tells one from another. */
    TRY(split(self, parent, mpi_comm_is_inter(parent) ? 0 : members->ids[0], members->rank,
              newcomm));
    TRY(mpi_comm_expect_size(self, newcomm, members->size, "the group"));
    return expect_order(self, newcomm, members);
}

MPI_FUNCTION(Intercomm_merge, (MPI_Comm, comm), (int, high), (MPI_Comm *, newcomm))
{
    struct mpi_comm *parent;
    TRY(mpi_intercomm_find(self, comm, &parent));
    TRY(give(newcomm, MPI_COMM_NULL));
    struct collective merge;
    merge.call = (struct collective_call){.kind = COLL_SPLIT, .key = high != 0, .merge = true};
    TRY(from_core(collective_run(parent->core, &merge)));
    return mpi_comm_publish(self, parent, merge.call.part, newcomm, NULL);
}
