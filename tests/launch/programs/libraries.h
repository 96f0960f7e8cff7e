/* A program whose MPI calls are all in a library, which uses a second library that has none. */
#ifndef CONVENE_TESTS_LAUNCH_LIBRARIES_H
#define CONVENE_TESTS_LAUNCH_LIBRARIES_H

/* Prints the rank, and what it finds in each library after all have added their rank + 1. */
int solver_run(void);
extern int solver_total;

int tally_add(int amount);

#endif
