/* Which public functions are communication calls.
 *
 * Tests and nonblocking probes are not: how often a program polls is chance, and a call's number
 * should mean the same in every run. */
#include <strings.h>

#include "job/kill.h"

/* How their names begin, after the library's prefix and any "I" for nonblocking. */
static const char *const stems[] = {
    /* messages */
    "send", "bsend", "rsend", "ssend", "recv", "mrecv", "probe", "mprobe", "start", "wait",
    /* collectives */
    "allgather", "allreduce", "alltoall", "barrier", "bcast", "borrow", "corrected_bcast", "exscan",
    "gather", "give_back", "neighbor_", "predecessors", "reduce", "scan", "scatter",
    /* new communicators */
    "cart_create", "cart_sub", "comm_create", "comm_dup", "comm_idup", "comm_split",
    "dist_graph_create", "dup", "graph_create", "halve", "intercomm_", "split",
    /* recovery */
    "agree", "comm_agree", "comm_iagree", "comm_ishrink", "comm_revoke", "comm_shrink", "revoke",
    "shrink",
    /* windows */
    "accumulate", "compare_and_swap", "fetch_and_op", "get", "put", "raccumulate", "rget", "rput",
    "win_allocate", "win_complete", "win_create", "win_fence", "win_flush", "win_free", "win_lock",
    "win_post", "win_start", "win_unlock", "win_wait"};

/* Names that begin like those, and are local or poll. */
static const char *const exceptions[] = {
    "_errhandler",  "_keyval",  "Get_address", "Get_count",  "Get_elements", "Get_hw",
    "Get_library",  "Get_proc", "Get_version", "Improbe",    "Iprobe",       "iprobe",
    "Reduce_local", "end_init", "Recv_init",   "wait_until", "get_failed"};

static bool begins_with(const char *name, const char *stem)
{
    return strncasecmp(name, stem, strlen(stem)) == 0;
}

bool call_communicates(const char *name)
{
    const char *rest = strchr(name, '_');
    if (!rest++)
        return false;
    for (size_t i = 0; i < array_length(exceptions); i++)
        if (strstr(name, exceptions[i]))
            return false;
    for (size_t i = 0; i < array_length(stems); i++)
        if (begins_with(rest, stems[i]) ||
            (begins_with(rest, "i") && begins_with(rest + 1, stems[i])))
            return true;
    return false;
}
