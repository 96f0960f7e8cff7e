/* A balancer's lifetime, and the calls that concern one rank alone. */
#include "balance/balancer.h"

#include "balance/mail.h"

#include <inttypes.h>
#include <math.h>

int check_same_call(convene_comm *comm, enum balancer_call call,
                    const convene_balance_options *options)
{
    enum { CALL, TEAM_SIZE, TOLERANCE, FIELDS };
    uint64_t bits[2][FIELDS] = {{[CALL] = call}};
    if (options) {
        bits[0][TEAM_SIZE] = (uint64_t)options->team_size;
        memcpy(&bits[0][TOLERANCE], &options->tolerance, sizeof options->tolerance);
    }
    /* Ranks disagree if a bit is set on one and clear on another. */
    for (int field = 0; field < FIELDS; field++)
        bits[1][field] = ~bits[0][field];
    int error = convene_allreduce(comm, CONVENE_IN_PLACE, bits, sizeof bits / sizeof(uint64_t),
                                  CONVENE_UINT64, CONVENE_BOR);
    static const char *const faults[FIELDS] = {
        [CALL] = "ranks are in different calls of the balancer",
        [TEAM_SIZE] = "ranks disagree on the team size",
        [TOLERANCE] = "ranks disagree on the tolerance",
    };
    for (int field = 0; !error && field < FIELDS; field++)
        if (bits[0][field] & bits[1][field])
            error = convene_set_error(CONVENE_ERR_MISMATCH, "%s", faults[field]);
    return error;
}

static int create_own(convene_comm *comm, const convene_packer *packer, convene_balancer **balancer)
{
    if (!balancer)
        return refuse_null_balancer();
    if (!packer || !packer->size || !packer->pack || !packer->unpack || !packer->destroy)
        return refuse("the packer needs all of size, pack, unpack and destroy");
    *balancer = malloc(sizeof **balancer);
    if (!*balancer)
        return out_of_memory();
    **balancer = (convene_balancer){
        .comm = comm,
        .packer = *packer,
        .objects.entry_size = sizeof(struct object),
        .traffic.entry_size = sizeof(struct traffic),
    };
    return CONVENE_OK;
}

int convene_balancer_create(convene_comm *comm, const convene_packer *packer,
                            convene_balancer **balancer)
{
    if (balancer)
        *balancer = NULL;
    int error = check_same_call(comm, CALL_CREATE, NULL);
    if (!error)
        error = agree_on_error(comm, create_own(comm, packer, balancer));
    if (error && balancer) {
        free(*balancer);
        *balancer = NULL;
    }
    return error;
}

void convene_balancer_free(convene_balancer *balancer)
{
    if (!balancer)
        return;
    for (size_t i = 0; i < balancer->objects.count; i++) {
        struct object *object = table_at(&balancer->objects, i);
        balancer->packer.destroy(id_of(object), object->data, balancer->packer.context);
    }
    table_clear(&balancer->objects);
    table_clear(&balancer->traffic);
    free(balancer);
}

/* This rank's object `id`, or NULL with the message set. */
static struct object *own_object(convene_balancer *balancer, uint64_t id)
{
    struct object *object = balancer ? table_find(&balancer->objects, id_key(id)) : NULL;
    if (!balancer)
        (void)refuse_null_balancer();
    else if (!object)
        (void)refuse("object %" PRIu64 " is not on rank %d", id, convene_rank(balancer->comm));
    return object;
}

int convene_balancer_add(convene_balancer *balancer, uint64_t id, void *object)
{
    if (!balancer)
        return refuse_null_balancer();
    if (!object)
        return refuse("object %" PRIu64 " is NULL", id);
    if (table_find(&balancer->objects, id_key(id)))
        return refuse("object %" PRIu64 " has been added already", id);
    if (!table_reserve(&balancer->objects, 1))
        return out_of_memory();
    struct object *added = table_add(&balancer->objects, id_key(id));
    added->data = object;
    return CONVENE_OK;
}

int convene_balancer_remove(convene_balancer *balancer, uint64_t id, void **object)
{
    struct object *removed = own_object(balancer, id);
    if (!removed)
        return CONVENE_ERR_ARGUMENT;
    if (object)
        *object = removed->data;
    table_remove(&balancer->objects, removed);
    return CONVENE_OK;
}

int convene_balancer_pin(convene_balancer *balancer, uint64_t id, bool pinned)
{
    struct object *object = own_object(balancer, id);
    if (!object)
        return CONVENE_ERR_ARGUMENT;
    if (pinned && object->queued && object->destination != convene_rank(balancer->comm))
        return refuse("object %" PRIu64 " cannot be pinned: it is queued to move to rank %d", id,
                      object->destination);
    object->pinned = pinned;
    return CONVENE_OK;
}

size_t convene_balancer_count(const convene_balancer *balancer)
{
    return balancer ? balancer->objects.count : 0;
}

void *convene_balancer_at(const convene_balancer *balancer, size_t position, uint64_t *id)
{
    if (position >= convene_balancer_count(balancer))
        return NULL;
    const struct object *object = table_at(&balancer->objects, position);
    if (id)
        *id = id_of(object);
    return object->data;
}

void *convene_balancer_find(const convene_balancer *balancer, uint64_t id)
{
    const struct object *object = balancer ? table_find(&balancer->objects, id_key(id)) : NULL;
    return object ? object->data : NULL;
}

int convene_balancer_record_time(convene_balancer *balancer, uint64_t id, double seconds)
{
    struct object *object = own_object(balancer, id);
    if (!object)
        return CONVENE_ERR_ARGUMENT;
    if (seconds < 0 || !isfinite(object->seconds + seconds))
        return refuse("object %" PRIu64 " took %g seconds, but a time is finite and not negative",
                      id, seconds);
    object->seconds += seconds;
    return CONVENE_OK;
}

int convene_balancer_record_traffic(convene_balancer *balancer, uint64_t from, uint64_t to,
                                    uint64_t bytes)
{
    if (!balancer)
        return refuse_null_balancer();
    struct key pair = from < to ? (struct key){from, to} : (struct key){to, from};
    struct traffic *traffic = table_find(&balancer->traffic, pair);
    if (!traffic) {
        if (!table_reserve(&balancer->traffic, 1))
            return out_of_memory();
        traffic = table_add(&balancer->traffic, pair);
    }
    if (__builtin_add_overflow(traffic->bytes, bytes, &traffic->bytes))
        traffic->bytes = UINT64_MAX;
    return CONVENE_OK;
}

int convene_balancer_clear_records(convene_balancer *balancer)
{
    if (!balancer)
        return refuse_null_balancer();
    for (size_t i = 0; i < balancer->objects.count; i++)
        ((struct object *)table_at(&balancer->objects, i))->seconds = 0;
    table_clear(&balancer->traffic);
    return CONVENE_OK;
}

int convene_balancer_queue_move(convene_balancer *balancer, uint64_t id, int rank)
{
    struct object *object = own_object(balancer, id);
    if (!object)
        return CONVENE_ERR_ARGUMENT;
    if (rank < 0 || rank >= convene_size(balancer->comm))
        return refuse("object %" PRIu64 " cannot move to rank %d: the ranks are 0 to %d", id, rank,
                      convene_size(balancer->comm) - 1);
    if (object->pinned && rank != convene_rank(balancer->comm))
        return refuse("object %" PRIu64 " cannot move: it is pinned", id);
    object->queued = true;
    object->destination = rank;
    return CONVENE_OK;
}
