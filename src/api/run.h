/* For tools that fit a job with instruments of their own before it runs. */
#ifndef CONVENE_API_RUN_H
#define CONVENE_API_RUN_H

#include "job/job.h"

/* The middle of convene_run(), between creating the job and releasing it. */
int native_run(struct job *job, int (*body)(convene_comm *comm, void *arg), void *arg);

/* What follows a body, however it ends. It takes a struct rank. */
void native_end_rank(void *rank);

#endif
