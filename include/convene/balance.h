/* convene-balance: places objects on teams of ranks by their load and traffic, and moves them.
 *
 * Calls return CONVENE_OK or an error code, and convene_error_message() says what happened. */
#ifndef CONVENE_BALANCE_H
#define CONVENE_BALANCE_H

#include <convene.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Graphs */

enum { CONVENE_MAX_OBJECTS = 1 << 28, CONVENE_MAX_EDGES = 1 << 28 };

/* Traffic between two objects, numbered from 0. Direction does not matter and repeats add up. */
typedef struct convene_edge {
    size_t from;
    size_t to;
    uint64_t bytes;
} convene_edge;

typedef struct convene_graph {
    size_t objects;
    const double *loads; /* in any unit; objects count as equal if this is NULL or all zero */
    size_t edge_count;
    const convene_edge *edges;
} convene_graph;

/* Reads a METIS graph file. If it is malformed, the message begins with "line N: ". */
int convene_graph_read(FILE *file, convene_graph *graph);

/* Frees the arrays that convene_graph_read() made. */
void convene_graph_free(convene_graph *graph);

/* Placement */

/* Zero in a field, or NULL for the whole, gives the default. */
typedef struct convene_balance_options {
    /* Rank r is in team r / team_size, so the last team may be smaller. Default: one team. */
    int team_size;
    /* How far the busiest rank may lie above the mean, over both levels. Default: 0.05. */
    double tolerance;
} convene_balance_options;

typedef struct convene_balance_quality {
    double imbalance; /* the busiest rank's load over the mean, less 1 */
    double team_cut;  /* bytes between different teams */
    double rank_cut;  /* bytes between different ranks, team_cut included */
} convene_balance_quality;

typedef enum convene_balance_verdict {
    CONVENE_BALANCE_MET,        /* the imbalance is within the tolerance */
    CONVENE_BALANCE_IMPOSSIBLE, /* the loads and pins allow no placement that is */
    CONVENE_BALANCE_MISSED,     /* none was found, though there may be one */
} convene_balance_verdict;

typedef struct convene_balance_report {
    convene_balance_quality before; /* of the current placement; zero if there is none */
    convene_balance_quality after;
    size_t moved; /* objects whose rank differs from their current one */
    convene_balance_verdict verdict;
    double imbalance_bound; /* no placement has less imbalance than this */
} convene_balance_report;

/* Gives each object a rank in `placement`: first a team, so that little traffic crosses teams, and
 * then a rank in that team. One input gives one result. Missing the tolerance is not an error; see
 * the report's verdict.
 *
 * `current` holds each object's rank so far, and few objects move from there. Those marked in
 * `pinned` never do. Either may be NULL, as may `report`, and `placement` may be `current`. */
int convene_balance_place(const convene_graph *graph, int ranks,
                          const convene_balance_options *options, const int *current,
                          const bool *pinned, int *placement, convene_balance_report *report);

/* Judges any placement. Its arguments are those of convene_balance_place(). */
int convene_balance_measure(const convene_graph *graph, int ranks,
                            const convene_balance_options *options, const int *placement,
                            convene_balance_quality *quality);

/* Objects in a running program
 *
 * A balancer is one rank's share of a set of objects. Each object is a pointer of the user's with
 * an id that no other object has, on any rank. If a collective call fails on one rank it fails on
 * all, with the same code and message. */

typedef struct convene_balancer convene_balancer;

/* How objects travel. Each function runs on the thread of the rank that holds the object, with that
 * rank's `context`, and must not change the balancer. `pack` and `unpack` return 0, or a code of
 * the user's choice, which the failed call then returns. Buffers are aligned for any type. */
typedef struct convene_packer {
    size_t (*size)(uint64_t id, const void *object, void *context);
    int (*pack)(uint64_t id, const void *object, void *buffer, size_t size, void *context);
    int (*unpack)(uint64_t id, const void *buffer, size_t size, void **object, void *context);
    /* Frees the original after a move, the copy after a failed one, and what is left at the end. */
    void (*destroy)(uint64_t id, void *object, void *context);
    void *context;
} convene_packer;

/* Collective. The balancer makes its collective calls on `comm`, which must outlive them. */
int convene_balancer_create(convene_comm *comm, const convene_packer *packer,
                            convene_balancer **balancer);

/* Destroys this rank's objects too. Does not wait, and NULL is ignored. */
void convene_balancer_free(convene_balancer *balancer);

/* The balancer owns an object, which is not NULL, from when it is added until it is removed.
 * Removing hands it back through `object`, unless that is NULL, and does not destroy it. */
int convene_balancer_add(convene_balancer *balancer, uint64_t id, void *object);
int convene_balancer_remove(convene_balancer *balancer, uint64_t id, void **object);

/* A pinned object stays on this rank. */
int convene_balancer_pin(convene_balancer *balancer, uint64_t id, bool pinned);

/* This rank's objects, by position or by id; NULL if there is no such object. Positions change when
 * objects leave. `id` may be NULL. */
size_t convene_balancer_count(const convene_balancer *balancer);
void *convene_balancer_at(const convene_balancer *balancer, size_t position, uint64_t *id);
void *convene_balancer_find(const convene_balancer *balancer, uint64_t id);

/* Collective. Finds the rank of each of `ids`, or CONVENE_UNDEFINED. Ranks may ask for any ids. */
int convene_balancer_locate(convene_balancer *balancer, const uint64_t *ids, size_t count,
                            int *ranks);

/* Adds to the load of one of this rank's objects. */
int convene_balancer_record_time(convene_balancer *balancer, uint64_t id, double seconds);

/* Adds to the traffic between two objects, wherever they are. Record each message at one end only.
 * Traffic with an object that no longer exists is ignored. */
int convene_balancer_record_traffic(convene_balancer *balancer, uint64_t from, uint64_t to,
                                    uint64_t bytes);

/* Forgets the times and traffic that this rank holds, as after a warm-up. */
int convene_balancer_clear_records(convene_balancer *balancer);

/* Queues a move of one of this rank's objects, in place of any earlier move of it. */
int convene_balancer_queue_move(convene_balancer *balancer, uint64_t id, int rank);

/* Collective. Carries out every rank's queued moves: each object arrives exactly once, with its
 * recorded time, or the call fails and none has moved. Either way the queue is empty afterwards. */
int convene_balancer_commit(convene_balancer *balancer);

/* Collective, with the same options on every rank. Places all objects by what was recorded, as
 * convene_balance_place() does, and commits the moves. An object with a queued move goes where the
 * move says, and counts as being there already. Success clears the records, and gives every rank
 * the same `report`, unless that is NULL. */
int convene_balancer_rebalance(convene_balancer *balancer, const convene_balance_options *options,
                               convene_balance_report *report);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
