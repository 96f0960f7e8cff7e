/* A rank's incoming messages: one queue with many senders and one reader, so that memory is linear
 * in ranks and a wait polls one cache line.
 *
 * A sender claims cells of the inbox by moving its tail, fills the first and stamps it. When the
 * inbox is full, messages go to the overflow list instead, and the tail stays shut until the reader
 * has emptied the inbox and then taken the list. So each sender's messages stay in order. */
#ifndef CONVENE_P2P_MAILBOX_H
#define CONVENE_P2P_MAILBOX_H

#include "p2p/message.h"

enum {
    INBOX_CELLS = 128,
    CELL_DATA_BYTES = 32,
    BYTES_PER_CELL = 256, /* of `inbox.data`, for messages that do not fit in a cell */
};

#define CELL_HOLDS_TRANSFER UINT32_MAX

struct cell {
    _Alignas(CACHE_LINE) union {
        char data[CELL_DATA_BYTES];
        struct transfer *transfer;
    };
    struct match_key key;
    uint32_t bytes; /* or CELL_HOLDS_TRANSFER */
    uint32_t signature;
    flag stamp; /* one more than the cell's number, once it is filled */
};
_Static_assert(sizeof(struct cell) == CACHE_LINE, "one line moves between two ranks");

struct inbox {
    _Alignas(CACHE_LINE) _Atomic uint64_t tail; /* the next cell's number, and the bit INBOX_SHUT */
    _Atomic uint64_t head_seen;                 /* spares senders a look at `head` */
    _Alignas(CACHE_LINE) _Atomic uint64_t head; /* cells before it may be reused */
    struct cell cells[INBOX_CELLS];
    /* The extra room lets a message that starts in the last cells lie in one piece. */
    char data[INBOX_CELLS * BYTES_PER_CELL + CONVENE_BUFFERED_BYTES];
};

struct mailbox {
    _Alignas(CACHE_LINE) struct inbox *_Atomic inbox; /* made by the first sender */
    flag has_overflow;
    flag overflows_taken;

    _Alignas(CACHE_LINE) pthread_mutex_t overflow_lock;
    struct list overflow;
    size_t overflow_bytes;

    /* The reader's own. */
    _Alignas(CACHE_LINE) struct task task;
    struct schedule *schedule; /* the job's */
    uint64_t head;
    size_t in_flight;  /* messages that a virtual clock still holds back */
    bool lost_message; /* for want of memory; every receive fails from then on */
    struct match_queue receives, messages;
    struct transfer *outgoing; /* this rank's latest large send, while it is pending */
    struct transfer *spare;    /* from this rank's last large send */
    struct list claimed;       /* messages hidden from matching */
};

void mailbox_init(struct mailbox *mailbox);
void mailbox_destroy(struct mailbox *mailbox);

/* For senders. Puts the data, or else the transfer, in the inbox; false if there is no room. */
bool mailbox_post(struct mailbox *mailbox, const struct envelope *envelope, const struct view *data,
                  struct transfer *transfer);

/* For senders. Returns 0 or, if too much has piled up, the value of `overflows_taken` for which
 * `sender` should wait before it sends more. */
uint64_t mailbox_overflow(struct mailbox *mailbox, struct message *message, struct rank *sender);

/* For the reader. Moves the overflow to the empty list `into`, if its turn has come. */
void mailbox_take_overflow(struct mailbox *mailbox, struct list *into);

/* For the reader. Whether it has read all that anybody has begun to post. */
bool mailbox_is_drained(const struct mailbox *mailbox);

static inline uint64_t cells_for(size_t bytes)
{
    return bytes <= CELL_DATA_BYTES || bytes == CELL_HOLDS_TRANSFER
               ? 1
               : (bytes + BYTES_PER_CELL - 1) / BYTES_PER_CELL;
}

static inline struct view cell_data(struct inbox *inbox, struct cell *cell, size_t bytes)
{
    size_t position = (size_t)(cell - inbox->cells);
    return view_of_bytes(
        bytes <= CELL_DATA_BYTES ? cell->data : &inbox->data[position * BYTES_PER_CELL], bytes);
}

/* For the reader. The next cell, or NULL if it is not filled yet. */
static inline struct cell *inbox_peek(const struct mailbox *mailbox, struct inbox *inbox)
{
    struct cell *cell = &inbox->cells[mailbox->head % INBOX_CELLS];
    return flag_reached(&cell->stamp, mailbox->head + 1) ? cell : NULL;
}

static inline void inbox_consume(struct mailbox *mailbox, struct inbox *inbox,
                                 const struct cell *cell)
{
    mailbox->head += cells_for(cell->bytes);
    /* Partner: has_room(). */
    atomic_store_explicit(&inbox->head, mailbox->head, memory_order_release);
}

#endif
