/* Finds objects. Each id has a keeper, chosen by its hash, who hears from the rank that holds the
 * object and answers those that ask. So no rank needs room for all ids. */
#include "balance/directory.h"

#include "balance/balancer.h"
#include "balance/mail.h"

#include <inttypes.h>

#define HELD SIZE_MAX

struct notice {
    uint64_t id;
    size_t question; /* its position among the sender's questions, or HELD */
};

struct answer {
    size_t question;
    int rank;
};

int directory_add(struct table *directory, uint64_t id, int rank)
{
    struct listing *listing = table_find(directory, id_key(id));
    if (listing)
        return refuse("ranks %d and %d both hold an object with the id %" PRIu64, listing->rank,
                      rank, id);
    if (!table_reserve(directory, 1))
        return out_of_memory();
    listing = table_add(directory, id_key(id));
    listing->rank = rank;
    return CONVENE_OK;
}

static int notify_keeper(convene_comm *comm, struct notice notice, struct mailbag *bag)
{
    /* The high bits, because the keeper's table picks its buckets by the low ones. */
    uint64_t keeper = (key_hash(id_key(notice.id)) >> 32) % (uint64_t)convene_size(comm);
    return mail_post(bag, (int)keeper, &notice, sizeof notice);
}

static int write_notices(const convene_balancer *balancer, const uint64_t *ids, size_t count,
                         struct mailbag *bag)
{
    int error = CONVENE_OK;
    for (size_t i = 0; !error && i < balancer->objects.count; i++) {
        uint64_t id = id_of(table_at(&balancer->objects, i));
        error = notify_keeper(balancer->comm, (struct notice){id, HELD}, bag);
    }
    for (size_t i = 0; !error && i < count; i++)
        error = notify_keeper(balancer->comm, (struct notice){ids[i], i}, bag);
    return error;
}

static int write_answers(const struct mailbag *notices, struct mailbag *answers)
{
    struct table directory = EMPTY_DIRECTORY;
    int error = CONVENE_OK;
    for (struct letter *letter = NULL; !error && (letter = mail_next(notices, letter));) {
        const struct notice *notice = (const void *)letter->body;
        if (notice->question == HELD)
            error = directory_add(&directory, notice->id, letter->from);
    }
    for (struct letter *letter = NULL; !error && (letter = mail_next(notices, letter));) {
        const struct notice *notice = (const void *)letter->body;
        if (notice->question == HELD)
            continue;
        const struct listing *listing = table_find(&directory, id_key(notice->id));
        struct answer answer = {notice->question, listing ? listing->rank : CONVENE_UNDEFINED};
        error = mail_post(answers, letter->from, &answer, sizeof answer);
    }
    table_clear(&directory);
    return error;
}

int convene_balancer_locate(convene_balancer *balancer, const uint64_t *ids, size_t count,
                            int *ranks)
{
    if (!balancer)
        return refuse_null_balancer();
    int error = check_same_call(balancer->comm, CALL_LOCATE, NULL);
    if (error)
        return error;
    struct mailbag notices = {0}, answers = {0};
    error = count > 0 && (!ids || !ranks) ? refuse("the ids or the array for their ranks are NULL")
                                          : write_notices(balancer, ids, count, &notices);
    error = mail_exchange(balancer->comm, error, &notices);
    if (!error)
        error = mail_exchange(balancer->comm, write_answers(&notices, &answers), &answers);
    for (struct letter *letter = NULL; ranks && (letter = mail_next(&answers, letter));) {
        const struct answer *answer = (const void *)letter->body;
        ranks[answer->question] = answer->rank;
    }
    mail_discard(&notices);
    mail_discard(&answers);
    return error;
}
