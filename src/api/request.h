/* The native API's nonblocking calls. */
#ifndef CONVENE_API_REQUEST_H
#define CONVENE_API_REQUEST_H

#include "api/arguments.h"
#include "coll/collective.h"
#include "p2p/p2p.h"

/* A collective, with what its description points at. */
struct native_collective {
    struct collective collective;
    struct layout sized;
    struct spread send_spread, recv_spread;
};

struct convene_request {
    struct list link;              /* in rank->requests, and then in its spent_requests */
    struct operation *operation;   /* NULL once it is spent */
    const struct arrival *arrival; /* NULL unless it is a receive */
    union {
        struct native_collective native;
        struct {
            union {
                struct send send;
                struct receive receive;
            };
            struct layout sized;
        };
    };
};

/* Also stores it in `*handle`, or NULL on failure. The caller starts it and sets `operation`. */
int request_create(struct convene_comm *comm, convene_request **handle);

/* For one whose operation is done, or was never started. */
void request_free(struct convene_comm *comm, convene_request **handle);

/* `arrival` is NULL for anything but a message; `status` may be NULL. */
void status_set(convene_status *status, const struct arrival *arrival, bool cancelled);

/* For a test or probe that found nothing. Once a body has failed it fails too: a loop of them is a
 * wait that nothing else would release. */
int native_polled_in_vain(const struct convene_comm *comm);

/* Ends the rank's part in its job, with whatever it has left pending. */
void native_leave(struct rank *rank);
void native_free_requests(struct rank *rank);

/* A `job->die` that lets the thread go on. */
void native_die(struct rank *rank);

/* A rank that joined a team lets go of its job with its last communicator. The last to do
 * so writes the trace, which may fail. */
int native_release_if_idle(struct rank *rank);

#endif
