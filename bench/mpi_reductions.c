/* Times an allreduce with each operator on each type that it applies to. See mpi_cell.h. */
#include "mpi_cell.h"

static const int sizes[] = {1024, 65536};

/* The standard's groups of types. */
enum { INTEGER = 1, REAL = 2, COMPLEX = 4, LOGICAL = 8, BYTE = 16, PAIR = 32 };

struct trial {
    MPI_Datatype type;
    MPI_Op op;
    int count;
    void *send, *recv;
};

static void allreduce(void *trial)
{
    const struct trial *t = trial;
    MPI_Allreduce(t->send, t->recv, t->count, t->type, t->op, MPI_COMM_WORLD);
}

static void add_doubles(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0, end = *count; i < end; i++)
        ((double *)inout)[i] += ((const double *)in)[i];
}

/* The operands are zeros, which stay zeros and are slow on no processor. */
static void time_reduction(const char *name, MPI_Datatype type, MPI_Op op)
{
    MPI_Aint lower, extent;
    MPI_Type_get_extent(type, &lower, &extent);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        char *room = allocate(2, (size_t)sizes[i]);
        struct trial trial = {type, op, sizes[i] / (int)extent, room, room + sizes[i]};
        for (int at = 0; at < sizes[i]; at++)
            ((volatile char *)room)[at] = 0; /* fresh pages would all be one page */
        time_cell((struct cell){name, sizes[i], allreduce, .trial = &trial});
        free(room);
    }
}

#define NAMED(name) #name, MPI_##name

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        MPI_Datatype type;
        int group;
    } types[] = {
        {NAMED(INT8_T), INTEGER},
        {NAMED(UINT8_T), INTEGER},
        {NAMED(INT16_T), INTEGER},
        {NAMED(UINT16_T), INTEGER},
        {NAMED(INT32_T), INTEGER},
        {NAMED(UINT32_T), INTEGER},
        {NAMED(INT64_T), INTEGER},
        {NAMED(UINT64_T), INTEGER},
        {NAMED(FLOAT), REAL},
        {NAMED(DOUBLE), REAL},
        {NAMED(LONG_DOUBLE), REAL},
        {NAMED(C_FLOAT_COMPLEX), COMPLEX},
        {NAMED(C_DOUBLE_COMPLEX), COMPLEX},
        {NAMED(C_LONG_DOUBLE_COMPLEX), COMPLEX},
        {NAMED(C_BOOL), LOGICAL},
        {NAMED(BYTE), BYTE},
        {NAMED(2INT), PAIR},
        {NAMED(SHORT_INT), PAIR},
        {NAMED(LONG_INT), PAIR},
        {NAMED(FLOAT_INT), PAIR},
        {NAMED(DOUBLE_INT), PAIR},
        {NAMED(LONG_DOUBLE_INT), PAIR},
    };
    const struct {
        const char *name;
        MPI_Op op;
        int groups;
    } operators[] = {
        {NAMED(SUM), INTEGER | REAL | COMPLEX},
        {NAMED(PROD), INTEGER | REAL | COMPLEX},
        {NAMED(MIN), INTEGER | REAL},
        {NAMED(MAX), INTEGER | REAL},
        {NAMED(LAND), INTEGER | LOGICAL},
        {NAMED(LOR), INTEGER | LOGICAL},
        {NAMED(LXOR), INTEGER | LOGICAL},
        {NAMED(BAND), INTEGER | BYTE},
        {NAMED(BOR), INTEGER | BYTE},
        {NAMED(BXOR), INTEGER | BYTE},
        {NAMED(MINLOC), PAIR},
        {NAMED(MAXLOC), PAIR},
    };

    MPI_Init(&argc, &argv);
    for (size_t op = 0; op < sizeof operators / sizeof *operators; op++) {
        for (size_t type = 0; type < sizeof types / sizeof *types; type++) {
            char name[64];
            snprintf(name, sizeof name, "%s_%s", operators[op].name, types[type].name);
            if (operators[op].groups & types[type].group)
                time_reduction(name, types[type].type, operators[op].op);
        }
    }
    MPI_Op own;
    MPI_Op_create(add_doubles, 1, &own);
    time_reduction("user_DOUBLE", MPI_DOUBLE, own);
    MPI_Op_free(&own);
    return MPI_Finalize();
}
