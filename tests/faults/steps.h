/* A program that uses every kind of communication, in steps that check their own results. */
#ifndef CONVENE_TESTS_FAULTS_STEPS_H
#define CONVENE_TESTS_FAULTS_STEPS_H

#include "faults/expect.h"

enum { MOST_RANKS = 5, LONG_BLOCK = 2100, STEPS = 39 };

/* Does one step on MPI_COMM_WORLD, with blocks of `count` integers. It says whether every call
 * succeeded, and fails the test for a wrong result or an error that no death explains. */
bool take_step(int step, int count);

#endif
