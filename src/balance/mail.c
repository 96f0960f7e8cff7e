#include "balance/mail.h"

enum { MESSAGE_BYTES = 508 };

int agree_on_error(convene_comm *comm, int error)
{
    struct {
        int error;
        char message[MESSAGE_BYTES];
    } failure = {.error = error};
    if (error)
        (void)snprintf(failure.message, sizeof failure.message, "%s", convene_error_message());
    int nobody = convene_size(comm), first;
    int lost =
        convene_allreduce_value(comm, error ? convene_rank(comm) : nobody, &first, CONVENE_MIN);
    if (lost || first == nobody)
        return lost;
    lost = convene_bcast(comm, &failure, sizeof failure, CONVENE_BYTE, first);
    return lost ? lost : convene_set_error(failure.error, "rank %d: %s", first, failure.message);
}

static size_t letter_bytes(size_t size)
{
    return sizeof(struct letter) + round_up(size, alignof(struct letter));
}

void *mail_write(struct mailbag *bag, int to, size_t size)
{
    if (size > PTRDIFF_MAX / 4)
        return NULL;
    char *bytes = grown(bag->bytes, &bag->capacity, bag->size + letter_bytes(size), 1);
    if (!bytes)
        return NULL;
    struct letter *letter = memset(bytes + bag->size, 0, letter_bytes(size));
    letter->to = to;
    letter->size = size;
    bag->bytes = bytes;
    bag->size += letter_bytes(size);
    return letter->body;
}

int mail_post(struct mailbag *bag, int to, const void *body, size_t size)
{
    void *copy = mail_write(bag, to, size);
    if (!copy)
        return out_of_memory();
    memcpy(copy, body, size);
    return CONVENE_OK;
}

struct letter *mail_next(const struct mailbag *bag, const struct letter *letter)
{
    size_t at =
        letter ? (size_t)((const char *)letter - bag->bytes) + letter_bytes(letter->size) : 0;
    return at < bag->size ? (void *)(bag->bytes + at) : NULL;
}

void mail_discard(struct mailbag *bag)
{
    free(bag->bytes);
    *bag = (struct mailbag){0};
}

/* One side of an all-to-all: a block of letters for each rank. */
struct blocks {
    size_t *sizes;
    size_t *offsets;
    struct mailbag bag;
};

static bool blocks_create(struct blocks *blocks, int ranks)
{
    blocks->sizes = new_array(size_t, ranks);
    blocks->offsets = new_array(size_t, ranks);
    return blocks->sizes && blocks->offsets;
}

/* Makes room for blocks whose sizes are known. */
static int blocks_lay_out(struct blocks *blocks, int ranks)
{
    size_t total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        blocks->offsets[rank] = total;
        total += blocks->sizes[rank];
    }
    blocks->bag = (struct mailbag){malloc(max_size(total, 1)), total, total};
    return blocks->bag.bytes ? CONVENE_OK : out_of_memory();
}

static void blocks_free(struct blocks *blocks)
{
    free(blocks->sizes);
    free(blocks->offsets);
    mail_discard(&blocks->bag);
}

static int sort_letters(convene_comm *comm, const struct mailbag *bag, struct blocks *out)
{
    int ranks = convene_size(comm);
    for (struct letter *letter = NULL; (letter = mail_next(bag, letter));)
        out->sizes[letter->to] += letter_bytes(letter->size);
    int error = blocks_lay_out(out, ranks);
    if (error)
        return error;
    memset(out->sizes, 0, (size_t)ranks * sizeof *out->sizes);
    for (struct letter *letter = NULL; (letter = mail_next(bag, letter));) {
        letter->from = convene_rank(comm);
        memcpy(out->bag.bytes + out->offsets[letter->to] + out->sizes[letter->to], letter,
               letter_bytes(letter->size));
        out->sizes[letter->to] += letter_bytes(letter->size);
    }
    return CONVENE_OK;
}

static int deliver(convene_comm *comm, const struct blocks *out, struct blocks *in)
{
    int error = convene_alltoall(comm, out->sizes, in->sizes, sizeof(size_t), CONVENE_BYTE);
    if (!error)
        error = agree_on_error(comm, blocks_lay_out(in, convene_size(comm)));
    if (error)
        return error;
    return convene_alltoallv(comm, out->bag.bytes, out->sizes, out->offsets, in->bag.bytes,
                             in->sizes, in->offsets, CONVENE_BYTE);
}

int mail_exchange(convene_comm *comm, int error, struct mailbag *bag)
{
    int ranks = convene_size(comm);
    struct blocks out = {0}, in = {0};
    if (!error)
        error = blocks_create(&out, ranks) && blocks_create(&in, ranks)
                    ? sort_letters(comm, bag, &out)
                    : out_of_memory();
    mail_discard(bag);
    bool ready = !error;
    error = agree_on_error(comm, error);
    if (ready && !error)
        error = deliver(comm, &out, &in);
    if (!error) {
        *bag = in.bag;
        in.bag = (struct mailbag){0};
    }
    blocks_free(&out);
    blocks_free(&in);
    return error;
}
