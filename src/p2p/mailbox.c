#include "p2p/mailbox.h"

#define INBOX_SHUT (UINT64_C(1) << 63)

/* Past this much overflow, senders wait for the reader rather than fill the memory. */
enum { MOST_OVERFLOW_BYTES = 4 << 20 };

enum { PREFETCH_CELLS = 3 };

void mailbox_init(struct mailbox *mailbox)
{
    pthread_mutex_init(&mailbox->overflow_lock, NULL);
    list_init(&mailbox->overflow);
    list_init(&mailbox->claimed);
    match_queue_init(&mailbox->receives);
    match_queue_init(&mailbox->messages);
}

static void free_messages(struct list *messages)
{
    list_for_each (link, messages)
        message_free(container_of(link, struct message, entry.in_order));
}

void mailbox_destroy(struct mailbox *mailbox)
{
    struct inbox *inbox = atomic_load(&mailbox->inbox);
    for (struct cell *cell; inbox && (cell = inbox_peek(mailbox, inbox));) {
        if (cell->bytes == CELL_HOLDS_TRANSFER)
            transfer_release(cell->transfer);
        inbox_consume(mailbox, inbox, cell);
    }
    free(inbox);
    transfer_retire(&mailbox->spare, NULL);
    free_messages(&mailbox->overflow);
    free_messages(&mailbox->claimed);
    free_messages(&mailbox->messages.in_order);
    match_queue_destroy(&mailbox->receives);
    match_queue_destroy(&mailbox->messages);
    pthread_mutex_destroy(&mailbox->overflow_lock);
}

/* Without memory for it, or while there is overflow, there is no inbox and everything overflows. */
static COLD struct inbox *make_inbox(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->overflow_lock);
    struct inbox *inbox = atomic_load(&mailbox->inbox);
    if (!inbox && list_is_empty(&mailbox->overflow) && (inbox = allocate_lines(sizeof *inbox))) {
        memset(inbox, 0, offsetof(struct inbox, data));
        /* Partner: every load of it. */
        atomic_store(&mailbox->inbox, inbox);
    }
    pthread_mutex_unlock(&mailbox->overflow_lock);
    return inbox;
}

/* Whether the cells before `end` are free. A shut tail is too far ahead for any. */
static bool has_room(struct inbox *inbox, uint64_t end)
{
    /* Partners: inbox_consume(), directly or by way of another sender's store here. */
    if (likely(end <= atomic_load_explicit(&inbox->head_seen, memory_order_acquire) + INBOX_CELLS))
        return true;
    uint64_t head = atomic_load_explicit(&inbox->head, memory_order_acquire);
    atomic_store_explicit(&inbox->head_seen, head, memory_order_release);
    return end <= head + INBOX_CELLS;
}

/* Takes lines back from the reader's cache now, for a next message like the last. A cell is taken
 * some way ahead, because the reader polls the very next. */
static void prepare_next(struct inbox *inbox, uint64_t next, size_t bytes)
{
    prefetch_to_write(&inbox->cells[(next + PREFETCH_CELLS * cells_for(bytes)) % INBOX_CELLS]);
    if (bytes <= CELL_DATA_BYTES || bytes >= SMALLEST_STRING_COPY)
        return;
    for (size_t at = 0; at < bytes; at += CACHE_LINE)
        prefetch_to_write(&inbox->data[next % INBOX_CELLS * BYTES_PER_CELL + at]);
}

bool mailbox_post(struct mailbox *mailbox, const struct envelope *envelope, const struct view *data,
                  struct transfer *transfer)
{
    struct inbox *inbox = atomic_load(&mailbox->inbox);
    if (unlikely(!inbox) && !(inbox = make_inbox(mailbox)))
        return false;

    uint32_t bytes = transfer ? CELL_HOLDS_TRANSFER : (uint32_t)envelope->bytes;
    uint64_t number = atomic_load(&inbox->tail), cells = cells_for(bytes);
    do {
        if (unlikely(!has_room(inbox, number + cells)))
            return false;
    } while (!atomic_compare_exchange_weak(&inbox->tail, &number, number + cells));

    struct cell *cell = &inbox->cells[number % INBOX_CELLS];
    if (transfer)
        cell->transfer = transfer;
    else
        view_copy(cell_data(inbox, cell, bytes), *data, 0, bytes);
    cell->key = envelope->key;
    cell->bytes = bytes;
    cell->signature = envelope->signature;
    flag_raise(&cell->stamp, number + 1);
    prepare_next(inbox, number + cells, transfer ? 0 : bytes);
    return true;
}

uint64_t mailbox_overflow(struct mailbox *mailbox, struct message *message, struct rank *sender)
{
    pthread_mutex_lock(&mailbox->overflow_lock);
    struct inbox *inbox = atomic_load(&mailbox->inbox);
    if (inbox)
        atomic_fetch_or(&inbox->tail, INBOX_SHUT);
    list_append(&mailbox->overflow, &message->entry.in_order);
    uint64_t backlog = 0;
    if (!message->transfer &&
        (mailbox->overflow_bytes += sizeof *message + message->bytes) > MOST_OVERFLOW_BYTES) {
        message->held_back = sender;
        backlog = flag_read(&mailbox->overflows_taken) + 1;
    }
    flag_raise(&mailbox->has_overflow, true);
    pthread_mutex_unlock(&mailbox->overflow_lock);
    return backlog;
}

static bool inbox_is_drained(const struct mailbox *mailbox)
{
    const struct inbox *inbox = atomic_load(&mailbox->inbox);
    return !inbox || (atomic_load(&inbox->tail) & ~INBOX_SHUT) == mailbox->head;
}

bool mailbox_is_drained(const struct mailbox *mailbox)
{
    return inbox_is_drained(mailbox) && !flag_read(&mailbox->has_overflow) &&
           mailbox->in_flight == 0;
}

void mailbox_take_overflow(struct mailbox *mailbox, struct list *into)
{
    if (!inbox_is_drained(mailbox))
        return;
    pthread_mutex_lock(&mailbox->overflow_lock);
    list_append(&mailbox->overflow, into); /* `into` becomes the head of the same ring */
    list_remove(&mailbox->overflow);
    mailbox->overflow_bytes = 0;
    atomic_store(&mailbox->has_overflow, false);
    flag_raise(&mailbox->overflows_taken, flag_read(&mailbox->overflows_taken) + 1);
    struct inbox *inbox = atomic_load(&mailbox->inbox);
    if (inbox)
        atomic_fetch_and(&inbox->tail, ~INBOX_SHUT);
    pthread_mutex_unlock(&mailbox->overflow_lock);

    list_for_each (link, into) {
        const struct message *message = container_of(link, struct message, entry.in_order);
        if (message->held_back)
            rank_wake(message->held_back);
    }
}
