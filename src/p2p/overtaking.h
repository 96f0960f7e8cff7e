/* In a seeded job a message may overtake those of other senders, as it could on a network. */
#ifndef CONVENE_P2P_OVERTAKING_H
#define CONVENE_P2P_OVERTAKING_H

#include "p2p/mailbox.h"

/* For the reader. Makes `into` a list of all messages that have been posted, oldest first. */
void mailbox_take_all(struct mailbox *mailbox, struct list *into);

/* Picks a sender, and gives its oldest message that fits `pattern`. NULL fits all. `oldest` is the
 * first of the `messages` that fits. */
struct match_entry *match_any_sender(struct schedule *schedule, const struct list *messages,
                                     struct list *oldest, const struct match_key *pattern);

#endif
