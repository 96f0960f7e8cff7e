/* Groups, communicators, and what they carry: attributes, names, hints and error handlers. */
#include "case.h"

/* The members of a group, a bit for each rank of the world. It frees the group. */
static unsigned members_of(MPI_Group group)
{
    MPI_Group world;
    int size, translated;
    unsigned members = 0;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &size);
    for (int i = 0; i < size; i++) {
        MPI_Group_translate_ranks(group, 1, &i, world, &translated);
        members |= 1U << translated;
    }
    MPI_Group_free(&world);
    MPI_Group_free(&group);
    return members;
}

/* From the highest rank down, if `reversed`. */
static MPI_Group group_of(unsigned members, bool reversed)
{
    MPI_Group world, group;
    int ranks[32], count = 0;
    for (int i = 0; i < 32; i++)
        if (members >> (reversed ? 31 - i : i) & 1)
            ranks[count++] = reversed ? 31 - i : i;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, count, ranks, &group);
    MPI_Group_free(&world);
    return group;
}

MPI_CASE(groups_behave_as_sets, 1)
{
    uint64_t seed = (uint64_t)rank;
    for (int trial = 0; trial < 30; trial++) {
        unsigned x = (unsigned)random_below(&seed, 1 << size),
                 y = (unsigned)random_below(&seed, 1 << size);
        MPI_Group a = group_of(x, false), b = group_of(y, true), made;
        int likeness;
        MPI_Group_union(a, b, &made);
        EXPECT_EQUAL(members_of(made), x | y);
        MPI_Group_intersection(a, b, &made);
        EXPECT_EQUAL(members_of(made), x & y);
        MPI_Group_difference(a, b, &made);
        EXPECT_EQUAL(members_of(made), x & ~y);
        MPI_Group_compare(a, b, &likeness);
        EXPECT_EQUAL(likeness, x != y ? MPI_UNEQUAL : x & (x - 1) ? MPI_SIMILAR : MPI_IDENT);
        EXPECT(members_of(a) == x && members_of(b) == y);
    }
    MPI_Group world, made;
    unsigned all = (1U << size) - 1;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{0, size - 1, 2}}, &made);
    EXPECT_EQUAL(members_of(made), all & 0x55555555);
    MPI_Group_range_excl(world, 1, (int[][3]){{size - 1, 0, -1}}, &made);
    EXPECT(made == MPI_GROUP_EMPTY);
    MPI_Group_excl(world, 1, &rank, &made);
    EXPECT_EQUAL(members_of(made), all & ~(1U << rank));
    MPI_Group_free(&world);
}

/* Checks that it has those members, from the highest down, and frees it. */
static void expect_reversed(MPI_Comm comm, unsigned members)
{
    unsigned own = 1U << rank_in(WORLD), all;
    EXPECT_EQUAL(comm != MPI_COMM_NULL, (members & own) != 0);
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Allreduce(&own, &all, 1, MPI_UNSIGNED, MPI_BOR, comm);
    EXPECT_EQUAL(all, members);
    EXPECT_EQUAL(rank_in(comm), __builtin_popcount(members & ~(2 * own - 1)));
    MPI_Comm_free(&comm);
}

MPI_CASE(ranks_translate_between_groups_in_any_order, 1)
{
    uint64_t seed = (uint64_t)rank;
    for (int trial = 0; trial < 30; trial++) {
        int order[32], places[32], count = random_below(&seed, size + 1);
        for (int i = 0; i < size; i++) {
            int other = random_below(&seed, i + 1);
            order[i] = i;
            order[i] = order[other];
            order[other] = i;
        }
        MPI_Group world, part;
        MPI_Comm_group(WORLD, &world);
        MPI_Group_incl(world, count, order, &part);
        MPI_Group_translate_ranks(world, size, order, part, places);
        for (int i = 0; i < size; i++)
            EXPECT_EQUAL(places[i], i < count ? i : MPI_UNDEFINED);
        MPI_Group_free(&world);
        MPI_Group_free(&part);
    }
}

MPI_CASE(every_constructor_makes_the_same_communicator, 1)
{
    uint64_t seed = 3;
    for (int trial = 0; trial < 6; trial++) {
        unsigned members = (unsigned)random_below(&seed, 1 << size);
        bool is_member = members >> rank & 1;
        MPI_Group group = group_of(members, true);
        MPI_Comm comm;
        MPI_Comm_split(WORLD, is_member ? 4 : MPI_UNDEFINED, -rank, &comm);
        expect_reversed(comm, members);
        MPI_Comm_split_type(WORLD, is_member ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, -rank,
                            MPI_INFO_NULL, &comm);
        expect_reversed(comm, members);
        MPI_Comm_create(WORLD, group, &comm);
        expect_reversed(comm, members);
        MPI_Comm_create_group(WORLD, group, trial, &comm);
        expect_reversed(comm, members);
        MPI_Comm_create_from_group(is_member ? group : MPI_GROUP_EMPTY, "trial", MPI_INFO_NULL,
                                   MPI_ERRORS_ARE_FATAL, &comm);
        expect_reversed(comm, members);
        MPI_Group_free(&group);
    }
}

MPI_CASE(two_pending_duplicates_are_distinct, 1)
{
    MPI_Comm comms[2];
    MPI_Request requests[2];
    int likeness, numbers[2] = {0, 1}, got;
    for (int i = 0; i < 2; i++)
        MPI_Comm_idup(WORLD, &comms[i], &requests[i]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_compare(comms[0], comms[1], &likeness);
    EXPECT_EQUAL(likeness, MPI_CONGRUENT);
    for (int i = 0; i < 2; i++)
        MPI_Isend(&numbers[i], 1, MPI_INT, NEXT, 0, comms[i], &requests[i]);
    for (int i = 1; i >= 0; i--) {
        MPI_Recv(&got, 1, MPI_INT, PREVIOUS, 0, comms[i], MPI_STATUS_IGNORE);
        EXPECT_EQUAL(got, i);
        MPI_Comm_free(&comms[i]);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

MPI_CASE(an_intercommunicator_names_remote_ranks_and_merges, 2)
{
    MPI_Comm first = evens_and_odds(), inter, merged;
    MPI_Group remote;
    MPI_Comm_dup(first, &inter);
    MPI_Comm_free(&first);
    MPI_Comm_remote_group(inter, &remote);
    EXPECT_EQUAL(members_of(remote), ((1U << size) - 1) & (rank % 2 ? 0x55555555 : 0xaaaaaaaa));
    if ((rank ^ 1) < size) {
        MPI_Status status;
        int partner;
        MPI_Sendrecv(&rank, 1, MPI_INT, rank / 2, 0, &partner, 1, MPI_INT, MPI_ANY_SOURCE, 0, inter,
                     &status);
        EXPECT(partner == (rank ^ 1) && status.MPI_SOURCE == rank / 2);
    }
    MPI_Intercomm_merge(inter, rank % 2 == 0, &merged);
    EXPECT_EQUAL(rank_in(merged), rank / 2 + (rank % 2 ? 0 : size / 2));
    MPI_Comm_free(&merged);
    MPI_Comm_free(&inter);
}

MPI_CASE(two_groups_alone_make_an_intercommunicator, 2)
{
    unsigned all = (1U << size) - 1, own = all & (rank % 2 ? 0xaaaaaaaa : 0x55555555);
    int own_size = __builtin_popcount(own), likeness;
    MPI_Group local = group_of(own, false), remote = group_of(all & ~own, false);
    MPI_Comm made, wanted = evens_and_odds();
    MPI_Errhandler handler;
    MPI_Intercomm_create_from_groups(local, own_size - 1, remote, size - own_size - 1, "halves",
                                     MPI_INFO_NULL, MPI_ERRORS_RETURN, &made);
    MPI_Comm_compare(made, wanted, &likeness);
    MPI_Comm_get_errhandler(made, &handler);
    EXPECT(likeness == MPI_CONGRUENT && handler == MPI_ERRORS_RETURN);
    EXPECT_CLASS(MPI_Barrier(made), MPI_SUCCESS);
    MPI_Group_free(&local);
    MPI_Group_free(&remote);
    MPI_Comm_free(&made);
    MPI_Comm_free(&wanted);
}

static int copy_next(MPI_Comm comm, int keyval, void *extra_state, void *value, void *copy,
                     int *is_copied)
{
    (void)keyval, (void)extra_state;
    *(int **)copy = (int *)value + 1;
    *is_copied = size_of(comm) > 0;
    return MPI_SUCCESS;
}

static int count_deletion(MPI_Comm comm, int keyval, void *value, void *extra_state)
{
    (void)keyval, (void)extra_state;
    *(int *)value += size_of(comm) > 0;
    return MPI_SUCCESS;
}

static int *attribute(MPI_Comm comm, int keyval)
{
    int *value, found;
    MPI_Comm_get_attr(comm, keyval, &value, &found);
    return found ? value : NULL;
}

MPI_CASE(attributes_are_copied_and_deleted_by_their_keys, 1)
{
    int deletions[3] = {0}, counted, shared, kept_back;
    MPI_Comm comm, copy;
    MPI_Comm_create_keyval(copy_next, count_deletion, &counted, NULL);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &shared, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &kept_back, NULL);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_attr(comm, counted, &deletions[0]);
    MPI_Comm_set_attr(comm, counted, &deletions[1]);
    MPI_Comm_set_attr(comm, shared, &rank);
    MPI_Comm_set_attr(comm, kept_back, &rank);
    MPI_Comm_dup(comm, &copy);
    EXPECT(attribute(copy, counted) == &deletions[2] && attribute(copy, shared) == &rank);
    EXPECT(!attribute(copy, kept_back) && *attribute(WORLD, MPI_TAG_UB) >= 32767);
    MPI_Comm_delete_attr(comm, counted);
    MPI_Comm_free_keyval(&counted);
    MPI_Comm_free_keyval(&shared);
    MPI_Comm_free_keyval(&kept_back);
    EXPECT(deletions[0] == 1 && deletions[1] == 1 && deletions[2] == 0);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&copy);
    EXPECT(deletions[1] == 1 && deletions[2] == 1);
}

MPI_CASE(info_objects_keep_their_keys, 1)
{
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY + 1];
    int count, room = 4, found;
    MPI_Info_create(&info);
    MPI_Info_set(info, "gone", "soon");
    MPI_Info_set(info, "colour", "red");
    MPI_Info_set(info, "colour", "yellow");
    MPI_Info_delete(info, "gone");
    MPI_Info_dup(info, &copy);
    MPI_Info_free(&info);
    MPI_Info_get_nkeys(copy, &count);
    MPI_Info_get_nthkey(copy, 0, text);
    EXPECT(count == 1 && strcmp(text, "colour") == 0);
    MPI_Info_get_string(copy, "colour", &room, text, &found);
    EXPECT(found && room == sizeof "yellow" && strcmp(text, "yel") == 0);
    MPI_Info_get_string(copy, "gone", &room, text, &found);
    EXPECT(!found);
    MPI_Info_free(&copy);
}

/* Writes what the error is into the communicator's name. */
static void name_after_error(MPI_Comm *comm, int *code, ...)
{
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(*code, text, &(int){0});
    MPI_Comm_set_name(*comm, class_of(*code) == MPI_ERR_TRUNCATE ? "too short" : text);
}

static bool is_named(MPI_Comm comm, const char *wanted)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(comm, name, &length);
    return strcmp(name, wanted) == 0 && length == (int)strlen(wanted);
}

MPI_CASE(error_handlers_are_inherited_and_hear_added_codes, 1)
{
    MPI_Errhandler handler;
    MPI_Comm parent, comm;
    int error_class, code;
    MPI_Comm_dup(WORLD, &parent);
    MPI_Comm_create_errhandler(name_after_error, &handler);
    MPI_Comm_set_errhandler(parent, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_split(parent, 0, 0, &comm);
    MPI_Comm_free(&parent);
    EXPECT(is_named(WORLD, "MPI_COMM_WORLD") && is_named(comm, ""));
    MPI_Sendrecv(&rank, 1, MPI_INT, NEXT, 0, NULL, 0, MPI_INT, PREVIOUS, 0, comm,
                 MPI_STATUS_IGNORE);
    EXPECT(is_named(comm, "too short"));

    MPI_Add_error_class(&error_class);
    MPI_Add_error_code(error_class, &code);
    MPI_Add_error_string(code, "out of tea");
    MPI_Comm_call_errhandler(comm, code);
    EXPECT(is_named(comm, "out of tea") && class_of(code) == error_class);
    EXPECT(*attribute(WORLD, MPI_LASTUSEDCODE) >= error_class);
    MPI_Remove_error_string(code);
    MPI_Remove_error_code(code);
    MPI_Remove_error_class(error_class);
    MPI_Comm_free(&comm);
}
