/* The native API's view of the virtual clock. */
#include <convene/logp.h>

#include <math.h>

#include "api/arguments.h"
#include "os/clock.h"
#include "p2p/logp.h"

const convene_logp *convene_network(const convene_comm *comm)
{
    return comm && comm->rank->job->clock ? &comm->rank->job->options.logp : NULL;
}

double convene_time(convene_comm *comm)
{
    return convene_network(comm) ? logp_look(comm->rank, THIS_CALL) : (double)clock_now() * 1e-9;
}

static int wait_until(struct rank *rank, double time)
{
    if (!rank->job->clock)
        return fail_argument("there is no virtual clock: set the option logp");
    if (!isfinite(time))
        return fail_argument("the time is %g, which never comes", time);
    logp_wait_until(rank, time);
    return CONVENE_OK;
}

int convene_wait_until(convene_comm *comm, double time)
{
    TRY(api_enter(comm, THIS_CALL));
    return api_exit(comm->rank, wait_until(comm->rank, time));
}
