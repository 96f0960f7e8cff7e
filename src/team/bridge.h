/* The seam at which a job reaches other processes; src/cluster is on its far side.
 *
 * Each process of such a job has every rank, and every member of its teams. Those that run
 * elsewhere are stand-ins, in whose name messages are posted and departures are made. So matching,
 * probing and giving up on a rank that has left work as they do in one process. */
#ifndef CONVENE_TEAM_BRIDGE_H
#define CONVENE_TEAM_BRIDGE_H

#include "team/team.h"

struct collective;
struct operation;
struct operations;
struct receive;
struct send;

struct bridge {
    struct range local; /* the ranks that run in this process */
    int crowd;          /* how many ranks of all processes share its processors */

    /* For a team that has a span. The last two are called once the team has closed or must. */
    void (*start_collective)(struct convene_comm *comm, struct collective *collective);
    void (*depart)(struct convene_comm *comm);
    void (*interrupt)(struct team *team, int error);

    /* For a message to a stand-in, and for a matched transfer from one. */
    void (*start_send)(struct send *send, uint32_t signature, bool is_buffered);
    void (*accept)(struct receive *receive, size_t bytes);

    /* For one that failed because a rank has left: puts in the error that made it, if known. */
    void (*find_cause)(struct operation *operation);

    /* In place of a sleep on the armed bell, which no other process could ring. */
    void (*doze)(struct rank *rank, const struct operations *operations);
};

static inline struct range job_local_ranks(const struct job *job)
{
    return job->bridge ? job->bridge->local : (struct range){0, job->size};
}

#endif
