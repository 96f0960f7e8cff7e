#include "p2p/message.h"

/* Claiming a chunk moves a cache line, so chunks are few. */
enum {
    SMALLEST_CHUNK = 8192,
    USUAL_CHUNKS = 4,
    LARGEST_CHUNK = 1 << 20,
    WORTH_WAKING_BYTES = 1 << 20
};

static void address(struct message *message, struct envelope envelope, struct transfer *transfer)
{
    message->entry.key = envelope.key;
    message->bytes = envelope.bytes;
    message->signature = envelope.signature;
    message->transfer = transfer;
    message->held_back = NULL;
}

struct message *message_copy(struct envelope envelope, struct view data)
{
    struct message *message = malloc(sizeof *message + envelope.bytes);
    if (message) {
        address(message, envelope, NULL);
        view_copy(message_data(message), data, 0, envelope.bytes);
    }
    return message;
}

struct transfer *transfer_create(struct transfer **spare, struct envelope envelope,
                                 struct view data, struct rank *sender, struct rank *receiver)
{
    struct transfer *transfer = *spare;
    /* Partner: transfer_release(). */
    if (transfer && atomic_load(&transfer->references) == 1)
        *spare = NULL;
    else if (!(transfer = allocate_lines(sizeof *transfer)))
        return NULL;
    atomic_init(&transfer->state, TRANSFER_OFFERED);
    atomic_init(&transfer->chunks_claimed, 0);
    atomic_init(&transfer->chunks_copied, 0);
    atomic_init(&transfer->references, 2);
    transfer->from = (struct transfer_end){data.base, data.layout};
    transfer->sender = sender;
    transfer->origin = sender->call;
    transfer->receiver = receiver;
    address(&transfer->message, envelope, transfer);
    return transfer;
}

void transfer_release(struct transfer *transfer)
{
    /* Partner: itself. The other end's accesses precede the freeing. */
    if (atomic_fetch_sub(&transfer->references, 1) == 1)
        free(transfer);
}

void transfer_retire(struct transfer **spare, struct transfer *transfer)
{
    if (*spare)
        transfer_release(*spare);
    *spare = transfer;
}

void message_free(struct message *message)
{
    if (message->transfer)
        transfer_release(message->transfer);
    else
        free(message);
}

static bool settle(struct transfer *transfer, uint64_t state, enum transfer_state outcome)
{
    return atomic_compare_exchange_strong(&transfer->state, &state, outcome) || state == outcome;
}

bool transfer_withdraw(struct transfer *transfer)
{
    return settle(transfer, TRANSFER_OFFERED, TRANSFER_WITHDRAWN);
}

bool message_match(struct message *message)
{
    return !message->transfer || settle(message->transfer, TRANSFER_OFFERED, TRANSFER_MATCHED);
}

bool message_begin_match(struct message *message)
{
    return !message->transfer || settle(message->transfer, TRANSFER_OFFERED, TRANSFER_CLAIMED);
}

bool message_end_match(struct message *message)
{
    return !message->transfer || settle(message->transfer, TRANSFER_CLAIMED, TRANSFER_MATCHED);
}

bool transfer_revoke(struct transfer *transfer)
{
    return settle(transfer, TRANSFER_CLAIMED, TRANSFER_WITHDRAWN);
}

static void complete(struct transfer *transfer)
{
    flag_raise(&transfer->state, TRANSFER_DONE);
    rank_wake(transfer->sender);
    rank_wake(transfer->receiver);
}

/* Copies go by bytes, so the count does not matter. */
static struct view view_of_end(struct transfer_end end)
{
    return (struct view){end.base, end.layout, 0};
}

/* Each end calls it at most once with chunks left, so its own claims number its chunks. */
static void copy_chunks(struct transfer *transfer, bool from_the_back)
{
    size_t bytes = transfer->bytes;
    size_t chunk =
        max_size(SMALLEST_CHUNK, round_up((bytes + USUAL_CHUNKS - 1) / USUAL_CHUNKS, CACHE_LINE));
    chunk = min_size(chunk, LARGEST_CHUNK);
    unsigned chunks = (unsigned)((bytes + chunk - 1) / chunk), mine = 0;
    struct view to = view_of_end(transfer->to), from = view_of_end(transfer->from);
    /* A claim only has to be unique. Looking first keeps a polling sender from writing. */
    while (atomic_load_explicit(&transfer->chunks_claimed, memory_order_relaxed) < chunks &&
           atomic_fetch_add_explicit(&transfer->chunks_claimed, 1, memory_order_relaxed) < chunks) {
        size_t start = (from_the_back ? chunks - 1 - mine : mine) * chunk;
        view_copy(to, from, start, min_size(chunk, bytes - start));
        mine++;
    }
    /* Partner: itself. Whoever finishes last acquires the other end's copying. */
    if (mine && atomic_fetch_add(&transfer->chunks_copied, mine) + mine == chunks)
        complete(transfer);
}

void transfer_accept(struct transfer *transfer, struct view to, size_t bytes,
                     struct transfer *outgoing)
{
    if (bytes <= SMALLEST_CHUNK) {
        view_copy(to, view_of_end(transfer->from), 0, bytes);
        complete(transfer);
        return;
    }
    transfer->to = (struct transfer_end){to.base, to.layout};
    transfer->bytes = bytes;
    flag_raise(&transfer->state, TRANSFER_COPYING);
    if (bytes >= WORTH_WAKING_BYTES)
        rank_wake(transfer->sender);
    if (outgoing)
        transfer_help(outgoing);
    copy_chunks(transfer, true);
}

void transfer_help(struct transfer *transfer)
{
    if (flag_read(&transfer->state) == TRANSFER_COPYING)
        copy_chunks(transfer, false);
}
