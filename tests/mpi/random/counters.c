/* One-sided calls. Each rank has two counters, which others add to: one atomically, and one by
 * reading and writing it under an exclusive lock. */
#include "step.h"

enum { ATOMIC, LOCKED, COUNTERS };

void open_counters(struct program *program)
{
    MPI_Comm all = program->communicators[0].handle;
    cell *counters;
    MPI_Win_allocate(COUNTERS * sizeof(cell), sizeof(cell), MPI_INFO_NULL, all, &counters,
                     &program->window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, program->id, 0, program->window);
    counters[ATOMIC] = counters[LOCKED] = 0;
    MPI_Win_unlock(program->id, program->window);
    MPI_Barrier(all);
}

void count_remotely(struct program *program)
{
    int size = program->communicators[0].own.size, targets = 1 + agree_on(program, size);
    for (int id = 0; id < size; id++)
        if (lot_of(program->key, id, targets) == program->id)
            program->counted[lot_of(program->key + 1, id, COUNTERS)] += cell_at(program->key, id);

    int target = lot_of(program->key, program->id, targets);
    int counter = lot_of(program->key + 1, program->id, COUNTERS);
    cell added = cell_at(program->key, program->id), value;
    MPI_Win window = program->window;
    MPI_Win_lock(counter == LOCKED ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, 0, window);
    if (counter == LOCKED) {
        MPI_Get(&value, 1, CELL, target, LOCKED, 1, CELL, window);
        MPI_Win_flush(target, window);
        value += added;
        MPI_Put(&value, 1, CELL, target, LOCKED, 1, CELL, window);
    } else if (choose(program, 2)) {
        MPI_Fetch_and_op(&added, &value, CELL, target, ATOMIC, MPI_SUM, window);
    } else {
        MPI_Accumulate(&added, 1, CELL, target, ATOMIC, 1, CELL, MPI_SUM, window);
    }
    MPI_Win_unlock(target, window);
    program->outcome.operations++;
}

void close_counters(struct program *program)
{
    cell counters[COUNTERS];
    MPI_Barrier(program->communicators[0].handle);
    MPI_Win_lock(MPI_LOCK_SHARED, program->id, 0, program->window);
    MPI_Get(counters, COUNTERS, CELL, program->id, 0, COUNTERS, CELL, program->window);
    MPI_Win_unlock(program->id, program->window);
    MPI_Win_free(&program->window);
    for (int i = 0; i < COUNTERS; i++) {
        expect_in_step(program, program->step, "a counter", counters[i], program->counted[i]);
        program->outcome.digest += mix(program->seed, counters[i]);
    }
}
