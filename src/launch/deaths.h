/* Ranks that die without ending the job. */
#ifndef CONVENE_LAUNCH_DEATHS_H
#define CONVENE_LAUNCH_DEATHS_H

#include "mpi/world.h"

/* Once the world has been created. */
void deaths_start(struct mpi_world *world);

/* For a rank that sends itself SIGKILL. It returns if the signal must be a real one. */
void deaths_take_signal(const void *site);

/* For a rank that exits. It returns unless that counts as its death. */
void deaths_take_exit(void);

/* As the job ends well otherwise: reports what the user should know, and gives the exit status. */
int deaths_conclude(void);

#endif
