/* Making one communicator from another, and working out who its members must be. */
#include "step.h"

static int number_in(const struct group *group, int id)
{
    int number = 0;
    while (number < group->size && group->ids[number] != id)
        number++;
    return number;
}

struct split {
    uint64_t key;
    int colours, keys;
};

static int colour_of(struct split split, int id)
{
    return lot_of(split.key, id, split.colours);
}

static int key_of(struct split split, int id)
{
    return lot_of(split.key + 1, id, split.keys);
}

static struct group part_of(const struct group *whole, struct split split, int colour)
{
    struct group part = {0};
    for (int key = 0; key < split.keys; key++)
        for (int i = 0; i < whole->size; i++)
            if (colour_of(split, whole->ids[i]) == colour && key_of(split, whole->ids[i]) == key)
                part.ids[part.size++] = whole->ids[i];
    return part;
}

static struct communicator duplicate(struct program *program, const struct communicator *old)
{
    struct communicator made = *old;
    MPI_Request request = MPI_REQUEST_NULL;
    if (agree_on(program, 2))
        MPI_Comm_dup(old->handle, &made.handle);
    else
        MPI_Comm_idup(old->handle, &made.handle, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return made;
}

static struct communicator divide(struct program *program, const struct communicator *old)
{
    enum { LEFT_OUT = 2 };
    struct split split = {program->key, 1 + agree_on(program, LEFT_OUT + 1), 3};
    int colour = colour_of(split, program->id);
    struct communicator made = *old;
    made.neighbours = 0;
    made.own = part_of(&old->own, split, colour);
    made.peers = part_of(&old->peers, split, colour);
    MPI_Comm_split(old->handle, colour == LEFT_OUT ? MPI_UNDEFINED : colour,
                   key_of(split, program->id), &made.handle);
    expect_in_step(program, program->step, "being left out", made.handle == MPI_COMM_NULL,
                   colour == LEFT_OUT || made.peers.size == 0);
    return made;
}

static struct communicator create(struct program *program, const struct communicator *old)
{
    struct communicator made = {.handle = MPI_COMM_NULL};
    made.own = made.peers = part_of(&old->own, (struct split){program->key, 2, 3}, 0);
    int numbers[MOST_RANKS];
    for (int i = 0; i < made.own.size; i++)
        numbers[i] = number_in(&old->own, made.own.ids[i]);
    MPI_Group whole, part;
    MPI_Comm_group(old->handle, &whole);
    MPI_Group_incl(whole, made.own.size, numbers, &part);
    if (agree_on(program, 2))
        MPI_Comm_create(old->handle, part, &made.handle);
    else if (number_in(&made.own, program->id) < made.own.size)
        MPI_Comm_create_group(old->handle, part, program->step, &made.handle);
    MPI_Group_free(&part);
    MPI_Group_free(&whole);
    return made;
}

static struct communicator link_neighbours(struct program *program, const struct communicator *old)
{
    struct communicator made = *old;
    int size = old->own.size, sources[MOST_RANKS], targets[MOST_RANKS], weights[MOST_RANKS];
    made.neighbours = agree_on(program, size);
    for (int i = 0; i < size; i++) {
        sources[i] = (old->rank + size - 1 - i) % size;
        targets[i] = (old->rank + 1 + i) % size;
        weights[i] = 1;
    }
    MPI_Dist_graph_create_adjacent(old->handle, made.neighbours, sources, weights, made.neighbours,
                                   targets, weights, MPI_INFO_NULL, false, &made.handle);
    return made;
}

static struct communicator join_halves(struct program *program, const struct communicator *old)
{
    struct split split = {program->key, 2, 3};
    struct communicator made = {.is_inter = true, .is_second_group = colour_of(split, program->id)};
    made.own = part_of(&old->own, split, made.is_second_group);
    made.peers = part_of(&old->own, split, !made.is_second_group);
    if (made.peers.size == 0)
        return duplicate(program, old);
    MPI_Comm half, bridge; /* the leaders' messages must not meet a pending wildcard */
    MPI_Comm_dup(old->handle, &bridge);
    MPI_Comm_split(old->handle, made.is_second_group, key_of(split, program->id), &half);
    MPI_Intercomm_create(half, 0, bridge, number_in(&old->own, made.peers.ids[0]), 0, &made.handle);
    MPI_Comm_free(&half);
    MPI_Comm_free(&bridge);
    return made;
}

static struct communicator merge(struct program *program, const struct communicator *old)
{
    bool is_high = agree_on(program, 2) == old->is_second_group;
    const struct group *high = is_high ? &old->own : &old->peers;
    struct communicator made = {.own = is_high ? old->peers : old->own};
    for (int i = 0; i < high->size; i++)
        made.own.ids[made.own.size++] = high->ids[i];
    made.peers = made.own;
    MPI_Intercomm_merge(old->handle, is_high, &made.handle);
    return made;
}

static struct communicator derive(struct program *program, const struct communicator *old)
{
    typedef struct communicator maker(struct program *, const struct communicator *);
    static maker *const from_intra[] = {duplicate, divide, create, link_neighbours, join_halves};
    static maker *const from_inter[] = {duplicate, divide, merge};
    struct communicator made = old->is_inter ? from_inter[agree_on(program, 3)](program, old)
                                             : from_intra[agree_on(program, 5)](program, old);
    if (made.handle != MPI_COMM_NULL) {
        made.rank = number_in(&made.own, program->id);
        expect_in_step(program, program->step, "a rank", rank_in(made.handle), made.rank);
        expect_in_step(program, program->step, "a size", size_of(made.handle), made.own.size);
    }
    program->outcome.operations++;
    return made;
}

/* The first communicator stays, so that there is always one of all ranks to start from. Operations
 * may still be pending on the one that goes. */
void replace_communicator(struct program *program)
{
    struct communicator *all = program->communicators;
    const struct communicator *old =
        &all[agree_on(program, 2) ? agree_on(program, COMMUNICATORS) : 0];
    struct communicator *replaced = &all[1 + agree_on(program, COMMUNICATORS - 1)];
    struct communicator made = old->handle == MPI_COMM_NULL ? *old : derive(program, old);
    if (replaced->handle != MPI_COMM_NULL)
        MPI_Comm_free(&replaced->handle);
    *replaced = made;
}
