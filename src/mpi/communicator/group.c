#include "mpi/group.h"

#include "mpi/binding.h"

static void discard(struct mpi_rank *self, void *group)
{
    (void)self;
    free(((struct mpi_group *)group)->by_id);
    free(group);
}

static const struct handle_kind group_kind = {"group", "MPI_GROUP_NULL", MPI_GROUP_NULL,
                                              MPI_ERR_GROUP, .discard = discard};

int mpi_group_find(struct mpi_rank *self, MPI_Group handle, const struct mpi_group **group)
{
    static const struct mpi_group empty = {.rank = MPI_UNDEFINED};
    *group =
        handle == MPI_GROUP_EMPTY ? &empty : handle_object(&self->handles, &group_kind, handle);
    return *group ? MPI_SUCCESS : handle_error(&self->handles, &group_kind, handle);
}

int mpi_subgroup_find(struct mpi_rank *self, const struct mpi_comm *comm, MPI_Group handle,
                      const struct mpi_group **group)
{
    TRY(mpi_group_find(self, handle, group));
    for (int i = 0; i < (*group)->size; i++) {
        int rank = team_index_of(comm->core->team, (*group)->ids[i]) - comm->first;
        if (rank < 0 || rank >= comm->size)
            return fail(MPI_ERR_GROUP, "rank %d of the group is not in the communicator", i);
    }
    return MPI_SUCCESS;
}

/* An empty group with room for `room` ranks, or NULL. */
static struct mpi_group *allocate(int room)
{
    struct mpi_group *group = malloc(sizeof *group + (size_t)room * sizeof *group->ids);
    if (group)
        *group = (struct mpi_group){.rank = MPI_UNDEFINED};
    return group;
}

static void append(const struct mpi_rank *self, struct mpi_group *group, int id)
{
    if (id == self->core->id)
        group->rank = group->size;
    group->ids[group->size++] = id;
}

/* Takes over `group`, which is NULL if there was no memory for it. */
static int publish(struct mpi_rank *self, struct mpi_group *group, MPI_Group *newgroup)
{
    int error = group ? need(newgroup) : fail_no_memory();
    if (error || group->size == 0) {
        free(group);
        return error ? error : give(newgroup, MPI_GROUP_EMPTY);
    }
    MPI_Group handle = handle_create(&self->handles, &group_kind, group);
    if (handle)
        return give(newgroup, handle);
    free(group);
    return MPI_ERR_NO_MEM;
}

int mpi_group_publish(struct mpi_rank *self, const struct team *team, struct range members,
                      MPI_Group *handle)
{
    struct mpi_group *group = allocate(members.count);
    for (int i = 0; group && i < members.count; i++)
        append(self, group, team->members[members.first + i].rank->id);
    return publish(self, group, handle);
}

int mpi_group_publish_list(struct mpi_rank *self, const struct team *team, const int *members,
                           int count, MPI_Group *handle)
{
    struct mpi_group *group = allocate(count);
    for (int i = 0; group && i < count; i++)
        append(self, group, team->members[members[i]].rank->id);
    return publish(self, group, handle);
}

/* Searching. Programs ask for one rank at a time, so this must not take as long as a group is. */

static int compare_by_id(const void *left, const void *right, void *group)
{
    const int *ids = ((const struct mpi_group *)group)->ids;
    return ids[*(const int *)left] - ids[*(const int *)right];
}

static int searchable_group_find(struct mpi_rank *self, MPI_Group handle,
                                 const struct mpi_group **found)
{
    TRY(mpi_group_find(self, handle, found));
    struct mpi_group *group = (struct mpi_group *)*found;
    if (group->by_id || group->size == 0)
        return MPI_SUCCESS;
    if (!(group->by_id = malloc((size_t)group->size * sizeof *group->by_id)))
        return fail_no_memory();
    for (int rank = 0; rank < group->size; rank++)
        group->by_id[rank] = rank;
    qsort_r(group->by_id, (size_t)group->size, sizeof *group->by_id, compare_by_id, group);
    return MPI_SUCCESS;
}

/* The rank in a searchable group of the job's rank `id`, or MPI_UNDEFINED. */
static int place_in(const struct mpi_group *group, int id)
{
    for (int low = 0, high = group->size; low < high;) {
        int middle = low + (high - low) / 2, rank = group->by_id[middle];
        if (group->ids[rank] == id)
            return rank;
        if (group->ids[rank] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return MPI_UNDEFINED;
}

MPI_FUNCTION(Group_size, (MPI_Group, group), (int *, size))
{
    const struct mpi_group *found;
    TRY(mpi_group_find(self, group, &found));
    return give(size, found->size);
}

MPI_FUNCTION(Group_rank, (MPI_Group, group), (int *, rank))
{
    const struct mpi_group *found;
    TRY(mpi_group_find(self, group, &found));
    return give(rank, found->rank);
}

MPI_FUNCTION(Group_free, (MPI_Group *, group))
{
    const struct mpi_group *found;
    TRY(need(group));
    TRY(mpi_group_find(self, *group, &found));
    if (*group != MPI_GROUP_EMPTY) {
        handle_destroy(&self->handles, *group);
        discard(self, (void *)found);
    }
    return give(group, MPI_GROUP_NULL);
}

MPI_FUNCTION(Group_translate_ranks, (MPI_Group, from), (int, n), (const int *, ranks),
             (MPI_Group, to), (int *, translated))
{
    const struct mpi_group *source, *target;
    TRY(mpi_group_find(self, from, &source));
    TRY(searchable_group_find(self, to, &target));
    TRY(need_array(ranks, n));
    TRY(need_array(translated, n));
    for (int i = 0; i < n; i++)
        if (ranks[i] != MPI_PROC_NULL)
            TRY(below(MPI_ERR_RANK, ranks[i], source->size));
    for (int i = 0; i < n; i++)
        translated[i] =
            ranks[i] == MPI_PROC_NULL ? MPI_PROC_NULL : place_in(target, source->ids[ranks[i]]);
    return MPI_SUCCESS;
}

MPI_FUNCTION(Group_compare, (MPI_Group, first), (MPI_Group, second), (int *, result))
{
    const struct mpi_group *a, *b;
    TRY(mpi_group_find(self, first, &a));
    TRY(searchable_group_find(self, second, &b));
    int likeness = a->size == b->size ? MPI_IDENT : MPI_UNEQUAL;
    for (int i = 0; i < a->size && likeness != MPI_UNEQUAL; i++)
        if (a->ids[i] != b->ids[i])
            likeness = place_in(b, a->ids[i]) == MPI_UNDEFINED ? MPI_UNEQUAL : MPI_SIMILAR;
    return give(result, likeness);
}

/* Set operations */

enum set_operation { UNION, INTERSECTION, DIFFERENCE };

static int combine(struct mpi_rank *self, MPI_Group first, MPI_Group second,
                   enum set_operation operation, MPI_Group *newgroup)
{
    /* A union is the first group, and then the second less the first. */
    const struct mpi_group *sifted, *sieve;
    TRY(mpi_group_find(self, operation == UNION ? second : first, &sifted));
    TRY(searchable_group_find(self, operation == UNION ? first : second, &sieve));
    int kept_whole = operation == UNION ? sieve->size : 0;
    struct mpi_group *made = allocate(kept_whole + sifted->size);
    for (int i = 0; made && i < kept_whole; i++)
        append(self, made, sieve->ids[i]);
    for (int i = 0; made && i < sifted->size; i++)
        if ((place_in(sieve, sifted->ids[i]) != MPI_UNDEFINED) == (operation == INTERSECTION))
            append(self, made, sifted->ids[i]);
    return publish(self, made, newgroup);
}

MPI_FUNCTION(Group_union, (MPI_Group, first), (MPI_Group, second), (MPI_Group *, newgroup))
{
    return combine(self, first, second, UNION, newgroup);
}

MPI_FUNCTION(Group_intersection, (MPI_Group, first), (MPI_Group, second), (MPI_Group *, newgroup))
{
    return combine(self, first, second, INTERSECTION, newgroup);
}

MPI_FUNCTION(Group_difference, (MPI_Group, first), (MPI_Group, second), (MPI_Group *, newgroup))
{
    return combine(self, first, second, DIFFERENCE, newgroup);
}

/* Subsets */

/* `n` single ranks, or `n` triples of first, last and stride. */
struct selection {
    int n;
    const int *ranks;
    int (*ranges)[3];
    bool excludes;
};

struct choice {
    const struct mpi_group *from;
    bool *is_chosen;
    struct mpi_group *chosen;
};

static int choose_range(const struct mpi_rank *self, struct choice *choice, int first, int last,
                        int stride)
{
    if (stride == 0 || (stride > 0 ? first > last : first < last))
        return fail(MPI_ERR_ARG, "a stride of %d does not lead from %d to %d", stride, first, last);
    int size = choice->from->size;
    for (int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
        if (rank < 0 || rank >= size)
            return fail(MPI_ERR_RANK, "rank %d is not in a group of %d", (int)rank, size);
        if (choice->is_chosen[rank])
            return fail(MPI_ERR_RANK, "rank %d is given twice", (int)rank);
        choice->is_chosen[rank] = true;
        append(self, choice->chosen, choice->from->ids[rank]);
    }
    return MPI_SUCCESS;
}

static int choose(const struct mpi_rank *self, struct choice *choice, struct selection selection)
{
    for (int i = 0; i < selection.n; i++) {
        const int *range = selection.ranks ? (int[]){selection.ranks[i], selection.ranks[i], 1}
                                           : selection.ranges[i];
        TRY(choose_range(self, choice, range[0], range[1], range[2]));
    }
    if (selection.excludes) {
        *choice->chosen = (struct mpi_group){.rank = MPI_UNDEFINED};
        for (int rank = 0; rank < choice->from->size; rank++)
            if (!choice->is_chosen[rank])
                append(self, choice->chosen, choice->from->ids[rank]);
    }
    return MPI_SUCCESS;
}

static int subset(struct mpi_rank *self, MPI_Group group, struct selection selection,
                  MPI_Group *newgroup)
{
    struct choice choice;
    TRY(mpi_group_find(self, group, &choice.from));
    choice.is_chosen = calloc((size_t)choice.from->size + 1, sizeof *choice.is_chosen);
    choice.chosen = allocate(choice.from->size);
    int error =
        choice.is_chosen && choice.chosen ? choose(self, &choice, selection) : fail_no_memory();
    free(choice.is_chosen);
    if (!error)
        return publish(self, choice.chosen, newgroup);
    free(choice.chosen);
    return error;
}

MPI_FUNCTION(Group_incl, (MPI_Group, group), (int, n), (const int *, ranks),
             (MPI_Group *, newgroup))
{
    TRY(need_array(ranks, n));
    return subset(self, group, (struct selection){n, .ranks = ranks}, newgroup);
}

MPI_FUNCTION(Group_excl, (MPI_Group, group), (int, n), (const int *, ranks),
             (MPI_Group *, newgroup))
{
    TRY(need_array(ranks, n));
    return subset(self, group, (struct selection){n, .ranks = ranks, .excludes = true}, newgroup);
}

MPI_FUNCTION(Group_range_incl, (MPI_Group, group), (int, n), (int (*)[3], ranges),
             (MPI_Group *, newgroup))
{
    TRY(need_array(ranges, n));
    return subset(self, group, (struct selection){n, .ranges = ranges}, newgroup);
}

MPI_FUNCTION(Group_range_excl, (MPI_Group, group), (int, n), (int (*)[3], ranges),
             (MPI_Group *, newgroup))
{
    TRY(need_array(ranges, n));
    return subset(self, group, (struct selection){n, .ranges = ranges, .excludes = true}, newgroup);
}

MPI_CONVERSIONS(Group, MPI_Group);
