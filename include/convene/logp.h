/* Virtual time. With the run option `logp`, messages take the time that the LogP model gives them,
 * and computing takes none. */
#ifndef CONVENE_LOGP_H
#define CONVENE_LOGP_H

#include <convene.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The network that the rank runs on, or NULL if it has no virtual clock. */
const convene_logp *convene_network(const convene_comm *comm);

/* The virtual time once the rank has done all its sending so far; without a virtual clock, seconds
 * since some fixed moment. */
double convene_time(convene_comm *comm);

/* Lets virtual time pass until `time`, to stand for a computation. Needs a virtual clock. */
int convene_wait_until(convene_comm *comm, double time);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
