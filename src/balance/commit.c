/* Moves objects in two phases. First every rank does all that can fail: it packs those that leave
 * and unpacks copies of those that come. Then the ranks vote, and destroy either the originals or
 * the copies. */
#include "balance/balancer.h"
#include "balance/mail.h"

#include <inttypes.h>

struct parcel {
    uint64_t id;
    double seconds;
    alignas(max_align_t) char packed[];
};

static bool is_leaving(const convene_balancer *balancer, const struct object *object)
{
    return object->queued && object->destination != convene_rank(balancer->comm);
}

static int pack_object(const convene_packer *packer, const struct object *object,
                       struct mailbag *bag)
{
    uint64_t id = id_of(object);
    size_t size = packer->size(id, object->data, packer->context);
    struct parcel *parcel =
        size <= PTRDIFF_MAX ? mail_write(bag, object->destination, sizeof *parcel + size) : NULL;
    if (!parcel)
        return convene_set_error(CONVENE_ERR_NO_MEMORY,
                                 "no memory for the %zu bytes of object %" PRIu64, size, id);
    parcel->id = id;
    parcel->seconds = object->seconds;
    int code = packer->pack(id, object->data, parcel->packed, size, packer->context);
    return code ? convene_set_error(code, "packing object %" PRIu64 " failed with %d", id, code)
                : CONVENE_OK;
}

static int unpack_object(convene_balancer *balancer, const struct letter *letter)
{
    const struct parcel *parcel = (const void *)letter->body;
    uint64_t id = parcel->id;
    if (table_find(&balancer->objects, id_key(id)))
        return refuse("two objects have the id %" PRIu64 "; one comes from rank %d", id,
                      letter->from);
    if (!table_reserve(&balancer->objects, 1))
        return out_of_memory();
    void *data = NULL;
    int code = balancer->packer.unpack(id, parcel->packed, letter->size - sizeof *parcel, &data,
                                       balancer->packer.context);
    if (code)
        return convene_set_error(code, "unpacking object %" PRIu64 " failed with %d", id, code);
    if (!data)
        return refuse("unpacking object %" PRIu64 " gave NULL", id);
    struct object *object = table_add(&balancer->objects, id_key(id));
    object->data = data;
    object->seconds = parcel->seconds;
    return CONVENE_OK;
}

/* Collective. Adds the copies after this rank's own objects, and votes. */
static int copy_across(convene_balancer *balancer)
{
    int error = CONVENE_OK;
    struct mailbag bag = {0};
    for (size_t i = 0; !error && i < balancer->objects.count; i++) {
        const struct object *object = table_at(&balancer->objects, i);
        if (is_leaving(balancer, object))
            error = pack_object(&balancer->packer, object, &bag);
    }
    error = mail_exchange(balancer->comm, error, &bag);
    if (error)
        return error;
    for (struct letter *letter = NULL; !error && (letter = mail_next(&bag, letter));)
        error = unpack_object(balancer, letter);
    mail_discard(&bag);
    return agree_on_error(balancer->comm, error);
}

int move_queued(convene_balancer *balancer)
{
    size_t own = balancer->objects.count;
    int error = copy_across(balancer);
    /* From the end, so that the entry that fills a gap has been dealt with. */
    for (size_t i = balancer->objects.count; i-- > 0;) {
        struct object *object = table_at(&balancer->objects, i);
        if (error ? i >= own : is_leaving(balancer, object)) {
            uint64_t id = id_of(object);
            void *data = object->data;
            table_remove(&balancer->objects, object);
            balancer->packer.destroy(id, data, balancer->packer.context);
        }
    }
    return error;
}

void forget_queue(convene_balancer *balancer)
{
    for (size_t i = 0; i < balancer->objects.count; i++)
        ((struct object *)table_at(&balancer->objects, i))->queued = false;
}

int convene_balancer_commit(convene_balancer *balancer)
{
    if (!balancer)
        return refuse_null_balancer();
    int error = check_same_call(balancer->comm, CALL_COMMIT, NULL);
    if (!error)
        error = move_queued(balancer);
    forget_queue(balancer);
    return error;
}
