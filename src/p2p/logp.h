/* The virtual clock: a simulation of a LogP network, with the job's ranks as its processors.
 *
 * It runs under the seeded scheduler, so only one rank is ever in here. Time stands still while any
 * rank can run. Every message passes through the clock, which puts it in its receiver's mailbox
 * when its time has come. A rank pays the overhead of a message on arrival, asked for or not, and
 * receives before it sends. */
#ifndef CONVENE_P2P_LOGP_H
#define CONVENE_P2P_LOGP_H

#include "p2p/message.h"

/* All zero stands for no network. */
bool logp_is_set(const convene_logp *network);
int logp_check(const convene_logp *network);

/* Sets `job->clock`, if the job's options have a network. */
int logp_attach(struct job *job);

/* Takes over a message from the heap. False without memory; then the message is freed. */
bool logp_send(struct rank *sender, struct rank *receiver, struct message *message);

/* Waits until the rank has sent everything and is not busy, and at least until `time`. */
void logp_wait_until(struct rank *rank, double time);

/* The same without a time, which it then returns. */
double logp_read(struct rank *rank);

/* logp_read() for a program's `call`, which has not entered the rank and may be in a loop. */
double logp_look(struct rank *rank, struct call call);

/* The time as of the latest event. */
double logp_now(const struct virtual_clock *clock);

/* The rank has looked for something in vain, and may be doing so in a loop. */
void logp_note_poll(struct rank *rank);

/* Whether time will bring anything but further polls: a message, or the end of a rank's wait. */
bool logp_has_news(const struct virtual_clock *clock);

/* For when no rank can run. Moves on to the next moment at which one can, and wakes it. False if
 * nothing more will happen. */
bool logp_advance(struct virtual_clock *clock);

#endif
