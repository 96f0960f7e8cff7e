#include "p2p/overtaking.h"

#include "request/schedule.h"

/* Keeps the time for a long queue linear. */
enum { MOST_OVERTAKEN = 128 };

void mailbox_take_all(struct mailbox *mailbox, struct list *into)
{
    list_init(into);
    struct inbox *inbox = atomic_load(&mailbox->inbox);
    for (struct cell *cell; inbox && (cell = inbox_peek(mailbox, inbox));) {
        struct message *message =
            cell->bytes == CELL_HOLDS_TRANSFER
                ? &cell->transfer->message
                : message_copy((struct envelope){cell->key, cell->bytes, cell->signature},
                               cell_data(inbox, cell, cell->bytes));
        if (message)
            list_append(into, &message->entry.in_order);
        else
            mailbox->lost_message = true;
        inbox_consume(mailbox, inbox, cell);
    }
    if (list_is_empty(into) && flag_read(&mailbox->has_overflow))
        mailbox_take_overflow(mailbox, into);
}

/* Matching keeps the order only of messages with the same communicator and sender. */
static bool have_one_sender(const struct match_entry *a, const struct match_entry *b)
{
    return a->key.context == b->key.context && a->key.source == b->key.source;
}

struct match_entry *match_any_sender(struct schedule *schedule, const struct list *messages,
                                     struct list *oldest, const struct match_key *pattern)
{
    struct match_entry *fitting[MOST_OVERTAKEN] = {
        container_of(oldest, struct match_entry, in_order)};
    size_t count = 1, seen = 1;
    for (struct list *link = oldest->next; link != messages && seen++ < MOST_OVERTAKEN;
         link = link->next) {
        struct match_entry *entry = container_of(link, struct match_entry, in_order);
        if (!pattern || match_fits(*pattern, entry->key))
            fitting[count++] = entry;
    }
    size_t chosen = schedule_choose(schedule, count), first = 0;
    while (first + 1 < count && !have_one_sender(fitting[first], fitting[chosen]))
        first++;
    return fitting[first];
}
