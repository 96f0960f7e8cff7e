/* Calls, operations and messages in words. Ranks are numbered as in the whole job, unless a
 * communicator is named with them. */
#ifndef CONVENE_CHECK_DESCRIBE_H
#define CONVENE_CHECK_DESCRIBE_H

#include <stdio.h>

#include "coll/collective.h"
#include "p2p/message.h"
#include "p2p/p2p.h"

/* "MPI_Recv at ring.c:12" */
void describe_call(FILE *text, struct call call);

/* "receiving count 4 of MPI_INT from rank 1 with tag 0" */
void describe_operation(FILE *text, const struct operation *operation);

/* "16 bytes from rank 1 with tag 0", for a message that waits in `rank`'s mailbox. */
void describe_message(FILE *text, const struct rank *rank, const struct message *message);

/* Whether `member` is another rank, and has yet to make the call. */
bool collective_misses(const struct collective *collective, int member);

/* A rank that the operation needs, or -1 if it names none. */
int operation_needs(const struct operation *operation);

/* The communicator of `rank` that a message came on, or NULL if it has been freed. */
const struct convene_comm *comm_of_message(const struct rank *rank, const struct message *message);

static inline int id_of(const struct convene_comm *comm, int member)
{
    return comm->team->members[member].rank->id;
}

static inline const struct send *send_of(const struct operation *operation)
{
    return container_of(operation, struct send, operation);
}

static inline const struct receive *receive_of(const struct operation *operation)
{
    return container_of(operation, struct receive, operation);
}

static inline const struct collective *collective_of(const struct operation *operation)
{
    return container_of(operation, struct collective, operation);
}

/* What a receive or probe looks for; NULL for other operations. */
const struct match_key *operation_pattern(const struct operation *operation);

#endif
