/* Sizes, bounds and addresses, and decoding a type into its constructor's arguments. */
#include "mpi/datatype/derived.h"

MPI_COUNTED_FUNCTION(Type_size, (MPI_Datatype, datatype), (COUNT_RESULT, size))
{
    const struct datatype *type;
    TRY(datatype_find(self, datatype, &type));
    if (!size.place)
        return fail(MPI_ERR_ARG, "size is NULL");
    result_set(size, (int64_t)type->layout.size);
    return MPI_SUCCESS;
}

static int give_bounds(struct result lb, int64_t lower_bound, struct result extent, int64_t length)
{
    if (!lb.place || !extent.place)
        return fail(MPI_ERR_ARG, "%s is NULL", lb.place ? "extent" : "lb");
    result_set(lb, lower_bound);
    result_set(extent, length);
    return MPI_SUCCESS;
}

MPI_COUNTED_FUNCTION(Type_get_extent, (MPI_Datatype, datatype), (AINT_COUNT_RESULT, lb),
                     (AINT_COUNT_RESULT, extent))
{
    const struct datatype *type;
    TRY(datatype_find(self, datatype, &type));
    return give_bounds(lb, type->lower_bound, extent, type->layout.extent);
}

MPI_COUNTED_FUNCTION(Type_get_true_extent, (MPI_Datatype, datatype), (AINT_COUNT_RESULT, lb),
                     (AINT_COUNT_RESULT, extent))
{
    const struct datatype *type;
    TRY(datatype_find(self, datatype, &type));
    return give_bounds(lb, type->layout.first, extent, (int64_t)type->layout.span);
}

MPI_FUNCTION(Type_size_x, (MPI_Datatype, datatype), (MPI_Count *, size))
{
    return Type_size_body(self, datatype, AS_RESULT(size));
}

MPI_FUNCTION(Type_get_extent_x, (MPI_Datatype, datatype), (MPI_Count *, lb), (MPI_Count *, extent))
{
    return Type_get_extent_body(self, datatype, AS_RESULT(lb), AS_RESULT(extent));
}

MPI_FUNCTION(Type_get_true_extent_x, (MPI_Datatype, datatype), (MPI_Count *, lb),
             (MPI_Count *, extent))
{
    return Type_get_true_extent_body(self, datatype, AS_RESULT(lb), AS_RESULT(extent));
}

/* Addresses */

MPI_ANYTIME_FUNCTION(Get_address, (const void *, location), (MPI_Aint *, address))
{
    TRY(need(address));
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint disp)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}
MPI_TWIN(Aint_add);

MPI_Aint PMPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2)
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}
MPI_TWIN(Aint_diff);

/* Decoding */

static int recipe_find(struct mpi_rank *self, MPI_Datatype datatype, bool takes_large_counts,
                       const struct recipe **recipe)
{
    static const struct recipe named = {.combiner = MPI_COMBINER_NAMED};
    const struct datatype *type;
    TRY(datatype_find(self, datatype, &type));
    *recipe = datatype_is_predefined(type) ? &named : &derived_of(type)->recipe;
    if ((*recipe)->large && !takes_large_counts)
        return fail(MPI_ERR_TYPE,
                    "a datatype from a _c constructor needs the _c form of this call");
    return MPI_SUCCESS;
}

static int get_envelope(const struct recipe *recipe, struct result num_integers,
                        struct result num_addresses, struct result num_datatypes, int *combiner)
{
    TRY(need(combiner));
    if (!num_integers.place || !num_addresses.place || !num_datatypes.place)
        return fail(MPI_ERR_ARG, "num_integers, num_addresses or num_datatypes is NULL");
    result_set(num_integers, (int64_t)recipe->sections[INTEGERS].length);
    result_set(num_addresses, (int64_t)recipe->sections[ADDRESSES].length);
    result_set(num_datatypes, (int64_t)recipe->ingredient_count);
    *combiner = recipe->combiner;
    return MPI_SUCCESS;
}

MPI_FUNCTION(Type_get_envelope, (MPI_Datatype, datatype), (COUNT_RESULT, num_integers),
             (COUNT_RESULT, num_addresses), (COUNT_RESULT, num_datatypes), (int *, combiner))
{
    const struct recipe *recipe;
    TRY(recipe_find(self, datatype, false, &recipe));
    return get_envelope(recipe, num_integers, num_addresses, num_datatypes, combiner);
}

MPI_FUNCTION(Type_get_envelope_c, (MPI_Datatype, datatype), (MPI_Count *, num_integers),
             (MPI_Count *, num_addresses), (MPI_Count *, num_large_counts),
             (MPI_Count *, num_datatypes), (int *, combiner))
{
    const struct recipe *recipe;
    TRY(recipe_find(self, datatype, true, &recipe));
    TRY(need(num_large_counts));
    *num_large_counts = (MPI_Count)recipe->sections[LARGE_COUNTS].length;
    return get_envelope(recipe, AS_RESULT(num_integers), AS_RESULT(num_addresses),
                        AS_RESULT(num_datatypes), combiner);
}

/* One of the arrays that MPI_Type_get_contents fills. */
struct room {
    const char *name;
    void *array;
    MPI_Count length;
};
#define ROOM(array) ((struct room){#array, array, max_##array})

static int check_room(struct room room, size_t needed)
{
    if (needed > 0 && !room.array)
        return fail(MPI_ERR_ARG, "the array of %s is NULL", room.name);
    if (needed > 0 && room.length < (MPI_Count)needed)
        return fail(MPI_ERR_ARG, "max_%s is %lld, but the datatype has %zu", room.name,
                    (long long)room.length, needed);
    return MPI_SUCCESS;
}

static int get_contents(const struct recipe *recipe, const struct room rooms[SECTION_END],
                        struct room datatypes)
{
    if (recipe->combiner == MPI_COMBINER_NAMED)
        return fail(MPI_ERR_TYPE, "a predefined datatype has no contents");
    for (int i = 0; i < SECTION_END; i++)
        TRY(check_room(rooms[i], recipe->sections[i].length));
    TRY(check_room(datatypes, recipe->ingredient_count));

#define COPY_SECTION(section, Number)                             \
    for (size_t i = 0; i < recipe->sections[section].length; i++) \
    ((Number *)rooms[section].array)[i] = (Number)recipe->sections[section].numbers[i]
    COPY_SECTION(INTEGERS, int);
    COPY_SECTION(ADDRESSES, MPI_Aint);
    COPY_SECTION(LARGE_COUNTS, MPI_Count);
    for (size_t i = 0; i < recipe->ingredient_count; i++) {
        const struct datatype *old = recipe->ingredients[i].type;
        ((MPI_Datatype *)datatypes.array)[i] =
            datatype_is_permanent(old) ? old->handle : derived_lend(old);
    }
    return MPI_SUCCESS;
}

MPI_FUNCTION(Type_get_contents, (MPI_Datatype, datatype), (int, max_integers), (int, max_addresses),
             (int, max_datatypes), (int *, integers), (MPI_Aint *, addresses),
             (MPI_Datatype *, datatypes))
{
    const struct recipe *recipe;
    TRY(recipe_find(self, datatype, false, &recipe));
    struct room rooms[SECTION_END] = {ROOM(integers), ROOM(addresses)};
    return get_contents(recipe, rooms, ROOM(datatypes));
}

MPI_FUNCTION(Type_get_contents_c, (MPI_Datatype, datatype), (MPI_Count, max_integers),
             (MPI_Count, max_addresses), (MPI_Count, max_large_counts), (MPI_Count, max_datatypes),
             (int *, integers), (MPI_Aint *, addresses), (MPI_Count *, large_counts),
             (MPI_Datatype *, datatypes))
{
    const struct recipe *recipe;
    TRY(recipe_find(self, datatype, true, &recipe));
    struct room rooms[SECTION_END] = {ROOM(integers), ROOM(addresses), ROOM(large_counts)};
    return get_contents(recipe, rooms, ROOM(datatypes));
}
