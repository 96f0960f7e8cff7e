/* Messages between processes. Each ends up in its receiver's mailbox, from the sender's stand-in.
 *
 * A buffered message travels in a packet. Any other is offered, and stands in the mailbox as a
 * transfer. The receive that matches it accepts the offer, and then its bytes are hauled straight
 * from buffer to buffer. To cancel, the sender asks the receiver's process to withdraw it. */
#ifndef CONVENE_CLUSTER_MESSAGE_H
#define CONVENE_CLUSTER_MESSAGE_H

#include "cluster/packet.h"
#include "p2p/p2p.h"

/* False without memory. */
bool messages_open(struct process *process);

void message_send(struct send *send, uint32_t signature, bool is_buffered);
void message_accept(struct receive *receive, size_t bytes);

/* Before a departure, which tells senders that what has not been accepted never will be. */
void messages_accept_all(struct process *process, int from);

void message_hear(struct process *process, const struct packet *packet);

/* Says whether any haul got anywhere. */
bool messages_advance(struct process *process);

void messages_destroy(struct process *process);

#endif
