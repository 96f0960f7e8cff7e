#include "check/claim.h"

#include "check/strict.h"
#include "os/source.h"

/* A new claim is compared with so many of the latest, which keeps the time linear. */
enum { MOST_PENDING_COMPARED = 1024, MOST_ENDED_KEPT = 64 };

static struct claim *claim_in(const struct list *link)
{
    return container_of(link, struct claim, at_owner);
}

static struct claims *claims_on(const struct rank *owner)
{
    return &strict_of(owner)->claims;
}

static void claim_free(struct claim *claim)
{
    list_remove(&claim->at_owner);
    footprint_free(&claim->footprint);
    free(claim);
}

void claims_init(struct claims *claims)
{
    pthread_mutex_init(&claims->lock, NULL);
    list_init(&claims->pending);
    list_init(&claims->ended);
}

void claims_destroy(struct claims *claims)
{
    list_for_each (link, &claims->pending)
        claim_free(claim_in(link));
    list_for_each (link, &claims->ended)
        claim_free(claim_in(link));
    pthread_mutex_destroy(&claims->lock);
}

static struct claim *new_claim(struct rank *maker, struct rank *owner, enum access_kind kind)
{
    struct claim *claim = malloc(sizeof *claim);
    if (!claim)
        return NULL;
    *claim = (struct claim){.owner = owner, .maker = maker, .call = maker->call, .kind = kind};
    list_init(&claim->at_owner);
    list_init(&claim->at_maker);
    return claim;
}

struct claim *claim_create(struct rank *maker, struct rank *owner, enum access_kind kind,
                           struct view data, size_t bytes)
{
    struct claim *claim = new_claim(maker, owner, kind);
    if (claim) {
        footprint_add(&claim->footprint, data, bytes);
        footprint_finish(&claim->footprint);
    }
    return claim;
}

void claim_withdraw(struct claim *claim)
{
    struct claims *claims = claims_on(claim->owner);
    pthread_mutex_lock(&claims->lock);
    claim_free(claim);
    pthread_mutex_unlock(&claims->lock);
}

/* Conflicts */

static bool is_atomic(const struct claim *claim)
{
    return claim->kind >= ACCESS_READS_ATOMICALLY;
}

static bool only_reads(const struct claim *claim)
{
    return claim->kind == ACCESS_READS || claim->kind == ACCESS_READS_ATOMICALLY;
}

static int check_against(const struct claim *claim, const struct claim *other)
{
    bool both_atomic = is_atomic(claim) && is_atomic(other);
    if ((only_reads(claim) && only_reads(other)) || (both_atomic && claim->unit == other->unit) ||
        !footprints_overlap(&claim->footprint, &other->footprint))
        return CONVENE_OK;
    const char *fix = "put a fence, flush or unlock between them, or use MPI_Accumulate and its "
                      "kin for both";
    if (both_atomic)
        fix = "give both the same predefined datatype; only then are they atomic";
    else if (claim->maker != other->maker)
        fix = "put a fence between them, lock exclusively, or use MPI_Accumulate and its kin for "
              "both";
    return fail(CONVENE_ERR_MISUSE,
                "this call and rank %d's %s%s reach the same bytes of rank %d's window with "
                "nothing to order them, so the outcome is undefined\n  likely fix: %s",
                other->maker->id, other->call.name, source_of(other->call.site), claim->owner->id,
                fix);
}

static int check_against_all(const struct claim *claim, const struct claims *claims)
{
    int error = CONVENE_OK, compared = 0;
    for (const struct list *link = claims->pending.previous;
         !error && link != &claims->pending && compared++ < MOST_PENDING_COMPARED;
         link = link->previous)
        error = check_against(claim, claim_in(link));
    uint64_t horizon = order_horizon(claim->maker);
    for (const struct list *link = claims->ended.previous;
         !error && link != &claims->ended && claim_in(link)->ended > horizon; link = link->previous)
        if (claim_in(link)->maker != claim->maker)
            error = check_against(claim, claim_in(link));
    return error;
}

int claim_stake(struct claim *claim)
{
    struct claims *claims = claims_on(claim->owner);
    pthread_mutex_lock(&claims->lock);
    int error = check_against_all(claim, claims);
    if (!error)
        list_append(&claims->pending, &claim->at_owner);
    pthread_mutex_unlock(&claims->lock);
    return error;
}

/* The owner's loads and stores make no claims, but a store leaves a trace. */

void claim_seal(struct claim *claim)
{
    claim->is_sealed = true;
    claim->hash = footprint_hash(&claim->footprint);
}

int claim_fail_on_store(const struct claim *claim)
{
    return fail(CONVENE_ERR_MISUSE,
                "rank %d's %s%s reaches bytes of rank %d's window that were changed, by a store or "
                "a receive, with nothing to order the two\n  likely fix: put a fence between them, "
                "or have both hold an exclusive lock",
                claim->maker->id, claim->call.name, source_of(claim->call.site), claim->owner->id);
}

static int check_unchanged(const struct claim *claim)
{
    bool has_changed = claim->is_sealed && footprint_has_changed(&claim->footprint, claim->hash);
    return has_changed ? claim_fail_on_store(claim) : CONVENE_OK;
}

/* Endings */

int claim_end(struct claim *claim)
{
    struct claims *claims = claims_on(claim->owner);
    int error = claim->exposure ? CONVENE_OK : check_unchanged(claim);
    list_remove(&claim->at_maker);
    pthread_mutex_lock(&claims->lock);
    claim->ended = order_tick(claim->maker);
    if (!claim->exposure) {
        list_remove(&claim->at_owner);
        list_append(&claims->ended, &claim->at_owner);
        if (claims->ended_count < MOST_ENDED_KEPT)
            claims->ended_count++;
        else
            claim_free(claim_in(claims->ended.next));
    }
    pthread_mutex_unlock(&claims->lock);
    return error;
}

int claims_close(struct rank *owner, const void *exposure)
{
    struct claims *claims = claims_on(owner);
    int error = CONVENE_OK;
    pthread_mutex_lock(&claims->lock);
    list_for_each (link, &claims->pending) {
        struct claim *claim = claim_in(link);
        if (claim->exposure != exposure || !claim->ended)
            continue;
        error = error ? error : check_unchanged(claim);
        claim_free(claim);
    }
    pthread_mutex_unlock(&claims->lock);
    return error;
}

/* The claim ends at once: a peer may know that a send is over before its sender does. */
static int admit(struct rank *rank, enum access_kind kind, const struct footprint *footprint)
{
    struct claim *claim = footprint->count ? new_claim(rank, rank, kind) : NULL;
    if (!claim)
        return CONVENE_OK;
    claim->footprint = footprint_copy(footprint);
    int error = claim_stake(claim);
    if (!error)
        return claim_end(claim);
    claim_free(claim);
    return error;
}

int claims_admit(struct rank *rank, const struct usage *usage)
{
    if (claims_on(rank)->windows == 0)
        return CONVENE_OK;
    int error = admit(rank, ACCESS_READS, &usage->read);
    return error ? error : admit(rank, ACCESS_WRITES, &usage->written);
}
