/* What the steps of a random program are made of. Ranks are known by their ids, which are their
 * numbers in MPI_COMM_WORLD, and all data is in cells of 32 bits. */
#ifndef CONVENE_TESTS_RANDOM_STEP_H
#define CONVENE_TESTS_RANDOM_STEP_H

#include "program.h"

enum { COMMUNICATORS = 5, SHAPES = 6, MOST_SHAPE_CELLS = 12 };
enum { MOST_PENDING = 32, MOST_OPERATIONS_IN_STEP = 12 };

typedef uint32_t cell;
#define CELL MPI_UINT32_T

/* A datatype, and where its cells lie. */
struct shape {
    MPI_Datatype type;
    int cells, extent;
    int offsets[MOST_SHAPE_CELLS];
};

/* Blocks of one shape. Gaps and guard cells are checked like the rest. */
struct buffer {
    const struct shape *shape; /* only during the step that made it */
    cell *memory, *expected;
    int capacity, length; /* MPI leaves open what lies beyond `length` */
    int counts[MOST_RANKS], displacements[MOST_RANKS];
};

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

struct operation {
    const char *name;
    int step;
    enum form form;
    MPI_Request *request;
    struct buffer send, recv;
    MPI_Datatype types[2][MOST_RANKS]; /* for MPI_Alltoallw */
    int parts[MOST_RANKS];             /* for MPI_Reduce_scatter */
    struct envelope {
        bool is_expected;
        int source, tag, cells;
    } envelope;
};

struct group {
    int size, ids[MOST_RANKS];
};

struct communicator {
    MPI_Comm handle; /* may be null on some ranks, which then skip its steps */
    int rank;
    struct group own, peers; /* the same, but in an intercommunicator */
    bool is_inter, is_second_group;
    int neighbours; /* each rank sends to this many that follow it */
};

struct program {
    uint64_t seed;
    int id, step;
    bool spares_mpich;
    uint64_t key;              /* of the step */
    uint64_t shared, personal; /* random states: the same on all members, and this rank's own */
    struct communicator communicators[COMMUNICATORS];
    struct shape shapes[SHAPES];
    struct operation operations[MOST_PENDING];
    MPI_Request requests[MOST_PENDING];
    MPI_Op composition;
    MPI_Win window;
    cell counted[2]; /* what this rank's part of the window must come to hold */
    struct outcome outcome;
};

static inline uint64_t mix(uint64_t key, int64_t number)
{
    uint64_t bits = (key ^ key >> 29) * 0xbf58476d1ce4e5b9 + (uint64_t)number;
    return (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
}

/* The cells that a key stands for. */
static inline cell cell_at(uint64_t key, int index)
{
    return (cell)(mix(key, index) >> 32);
}

/* The members of a step's communicator must all make the same calls of this. */
static inline int agree_on(struct program *program, int choices)
{
    return random_below(&program->shared, choices);
}

static inline int choose(struct program *program, int choices)
{
    return random_below(&program->personal, choices);
}

/* A number that any rank can work out for any other. */
static inline int lot_of(uint64_t key, int id, int choices)
{
    return (int)(cell_at(key, id) % (cell)choices);
}

/* buffers.c */

/* A block has `scale` units of `unit` cells, or in an irregular call up to that many. */
struct size {
    int unit, scale;
};
struct size agree_on_size(struct program *program);

enum { PLAIN_SHAPE, SPARSE_SHAPE, FIXED_SHAPES };
void make_shapes(struct program *program);
void free_shapes(struct program *program);
const struct shape *choose_shape(struct program *program, int unit);

/* Scattered blocks lie in reverse order, with gaps. */
void buffer_make(struct buffer *buffer, const struct shape *shape, int blocks, const int *cells,
                 bool is_scattered);
int buffer_place(const struct buffer *buffer, int block, int index);
void buffer_fill(struct buffer *buffer, int block, uint64_t key);
void buffer_expect(struct buffer *buffer, int block, int cells, uint64_t key);

/* operations.c */

/* Waits until a step's operations have room. */
void make_room(struct program *program);
struct operation *operation_begin(struct program *program, enum form form);

/* After its call. `status` is for a blocking receive. */
void operation_called(struct program *program, struct operation *operation,
                      const MPI_Status *status);
void operation_check(struct program *program, const struct operation *operation);
void complete_all(struct program *program);

void expect_in_step(const struct program *program, int number, const char *what, long long got,
                    long long wanted);

/* Calls a collective in the operation's form. */
#define CALL_COLLECTIVE(operation, Name, Iname, ...)         \
    ((operation)->name = #Name,                              \
     (operation)->form == BLOCKING ? MPI_##Name(__VA_ARGS__) \
     : (operation)->form == NONBLOCKING                      \
         ? MPI_##Iname(__VA_ARGS__, (operation)->request)    \
         : MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, (operation)->request))

/* collectives.c */

struct root {
    int argument, id;
    bool is_root, is_leaf; /* in an intracommunicator the root is a leaf too */
};
struct root agree_on_root(struct program *program, const struct communicator *comm);
enum form agree_on_form(struct program *program);

/* Runs a persistent collective a few times, and then does as operation_called(). */
void collective_called(struct program *program, struct operation *operation);

/* reductions.c */

void make_composition(struct program *program);

/* counters.c */

void open_counters(struct program *program);
void close_counters(struct program *program);

/* The steps. */

typedef void step(struct program *program, const struct communicator *comm);
step exchange, reduce, send_in_order, send_out_of_order, shift, race, cancel;
void count_remotely(struct program *program);
void complete_some(struct program *program);
void replace_shape(struct program *program);
void replace_communicator(struct program *program);

#endif
