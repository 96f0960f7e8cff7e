#include "coll/agreement.h"

#include <inttypes.h>

#include "os/source.h"
#include "os/text.h"
#include "team/faults.h"

/* A message lists at most this many runs of ranks that made the same call. */
enum { MOST_RUNS = 32 };

const char *collective_name(enum collective_kind kind)
{
#define NAME_ENTRY(kind, name, engine) name,
    static const char *const names[] = {FOR_EACH_COLLECTIVE(NAME_ENTRY)};
    return names[kind];
}

/* NULL if the member has not posted the round. */
static const struct signature *signature_of(struct ring *ring, int member, uint64_t round)
{
    const struct slot *slot = ring_slot(ring, member, round);
    return flag_reached(&slot->stamp, stamp_begun(round)) ? &slot->signature : NULL;
}

bool has_posted(const struct team *team, int member, uint64_t round)
{
    if (team->span) /* only a departure tells that it has not */
        return !atomic_load(&team->members[member].gone) || team->comms[member].started >= round;
    struct ring *ring = atomic_load(&team->ring);
    return ring && signature_of(ring, member, round);
}

static bool has_root(enum collective_kind kind)
{
    return kind == COLL_BCAST || kind == COLL_GATHER || kind == COLL_SCATTER ||
           kind == COLL_REDUCE || kind == COLL_BORROW;
}

const char *signature_difference(const struct signature *a, const struct signature *b)
{
    if (a->kind != b->kind || ((a->traits ^ b->traits) & TRAIT_IRREGULAR))
        return "which collective to call";
    if ((a->traits ^ b->traits) & TRAIT_NONBLOCKING)
        return "whether the call is nonblocking (the two forms never match)";
    if (a->root != b->root)
        return "the root";
    if (a->op != b->op)
        return a->kind == COLL_SPLIT ? "which function makes the new communicator or window"
                                     : "the operator";
    if (a->bytes && b->bytes && !signatures_agree(a->type, b->type))
        return "the type";
    if (a->bytes != b->bytes)
        return "the count";
    if ((a->traits ^ b->traits) & TRAIT_INITIAL)
        return "whether there is an initial value";
    if ((a->traits ^ b->traits) & TRAIT_IN_PLACE)
        return "whether the call is in place";
    if ((a->traits ^ b->traits) & TRAIT_SUBSTITUTED)
        return "whether the call blocks, which they must not when it has a chosen algorithm";
    return a->traits != b->traits ? "the type" : NULL;
}

void signature_print(FILE *text, const struct signature *signature)
{
    fprintf(text, "%s%s", signature->traits & TRAIT_NONBLOCKING ? "nonblocking " : "",
            collective_name(signature->kind));
    if (signature->traits & TRAIT_REFUSED) {
        fputs(" with a bad argument", text);
        return;
    }
    uint32_t type = signature->type == SIGNATURE_ANY ? CONVENE_BYTE : signature->type;
    if (signature->traits & TRAIT_IRREGULAR)
        fputs(" with varying counts", text);
    else if (signature->kind == COLL_BARRIER || signature->kind == COLL_SPLIT ||
             signature->kind == COLL_GIVE_BACK)
        return;
    else if (signature->bytes == 0)
        fputs(" with count 0", text);
    else if (type < NAMED_SIGNATURES && named_types[type].size)
        fprintf(text, " with count %" PRIu64 " of %s", signature->bytes / named_types[type].size,
                signature_name(type));
    else
        fprintf(text, " with %" PRIu64 " bytes of %s", signature->bytes, signature_name(type));
    if (signature->op)
        fprintf(text, ", %s", operator_name(signature->op));
    if (has_root(signature->kind))
        fprintf(text, ", root %d", signature->root);
    if (signature->traits & TRAIT_IN_PLACE)
        fputs(", in place", text);
    if (signature->traits & TRAIT_INITIAL)
        fputs(", an initial value", text);
}

/* What a member did about a round: made the call, or else perhaps departed. */
struct deed {
    const struct signature *signature;
    const char *departure, *source;
};

static struct deed deed_of(const struct team *team, int member, uint64_t round)
{
    struct ring *ring = atomic_load(&team->ring);
    bool is_gone = atomic_load(&team->members[member].gone);
    const struct signature *signature = signature_of(ring, member, round);
    if (signature)
        return (struct deed){signature, "", source_of(*ring_site(ring, member, round))};
    struct call departure = is_gone ? team->comms[member].departure : (struct call){"", NULL};
    return (struct deed){NULL, departure.name, source_of(departure.site)};
}

static bool same_deed(struct deed a, struct deed b)
{
    if (a.source != b.source || strcmp(a.departure, b.departure) != 0)
        return false;
    if (!a.signature || !b.signature)
        return a.signature == b.signature;
    return a.signature->type == b.signature->type && same_call(a.signature, b.signature);
}

static void print_deed(FILE *text, struct deed deed)
{
    if (deed.signature) {
        fputs("called ", text);
        signature_print(text, deed.signature);
        fputs(deed.source, text);
    } else if (*deed.departure) {
        fprintf(text, "never called it, and reached %s%s", deed.departure, deed.source);
    } else {
        fputs("did not call it yet", text);
    }
}

static void print_deeds(FILE *text, const struct team *team, uint64_t round)
{
    for (int first = 0, runs = 0, end; first < team->size; first = end) {
        if (++runs > MOST_RUNS) {
            fprintf(text, "\n  and %d more ranks", team->size - first);
            return;
        }
        struct deed deed = deed_of(team, first, round);
        for (end = first + 1; end < team->size; end++)
            if (!same_deed(deed, deed_of(team, end, round)))
                break;
        if (end - first == 1)
            fprintf(text, "\n  rank %d ", first);
        else
            fprintf(text, "\n  ranks %d-%d ", first, end - 1);
        print_deed(text, deed);
    }
}

int fail_disagreement(const struct team *team, uint64_t round)
{
    struct ring *ring = atomic_load(&team->ring);
    const struct signature *model = NULL;
    const char *subject = NULL;
    for (int member = 0; member < team->size; member++) {
        const struct signature *signature = signature_of(ring, member, round);
        if (signature && (signature->traits & TRAIT_REFUSED)) {
            const char *reason = ring_slot(ring, member, round)->staged;
            return fail(signature->root, "on rank %d: %s", member,
                        reason ? reason : convene_error_name(signature->root));
        }
        if (signature && model && !subject)
            subject = signature_difference(model, signature);
        if (signature && (!model || model->type == SIGNATURE_ANY))
            model = signature;
    }

    struct text text;
    if (text_open(&text)) {
        fprintf(text.file,
                "ranks disagree on %s:", subject ? subject : "whether to call a collective");
        print_deeds(text.file, team, round);
    }
    return error_restore(CONVENE_ERR_MISMATCH, text_close(&text));
}

int check_roots_between_groups(const struct collective *collective)
{
    const struct convene_comm *comm = comm_of(collective);
    if (!comm_is_inter(comm) || !has_root(collective->call.kind))
        return CONVENE_OK;
    int root = ROOT_ELSEWHERE;
    for (int member = 0; member < comm->size && root == ROOT_ELSEWHERE; member++)
        root = call_of(collective, member)->root;
    for (int member = 0; member < comm->size; member++) {
        bool is_told = member == root || range_has(peers_of(comm, root), member);
        if (root == ROOT_ELSEWHERE ||
            call_of(collective, member)->root != (is_told ? root : ROOT_ELSEWHERE))
            return fail(CONVENE_ERR_MISMATCH,
                        "ranks disagree on the root of a %s between two groups: one rank must say "
                        "that it is the root, the rest of its group that they are not, and all of "
                        "the other group must name it",
                        collective_name(collective->call.kind));
    }
    return CONVENE_OK;
}

static COLD int fail_audit(struct team *team, uint64_t round)
{
    int error = fail_disagreement(team, round);
    return fail(error, "in collective call %" PRIu64 " on a communicator, %s", round,
                convene_error_message());
}

int audit_round(struct team *team, uint64_t round)
{
    struct ring *ring = atomic_load(&team->ring);
    const struct meeting *meeting = ring_meeting(ring, round);
    if (team->counted ? !meeting->error : all_agree(ring, team->size, round, -1, NULL))
        return CONVENE_OK;
    /* Partner: leave_round(). */
    return atomic_load(&meeting->reported) == round ? CONVENE_OK : fail_audit(team, round);
}

int audit_team(struct team *team)
{
    struct ring *ring = atomic_load(&team->ring);
    pthread_mutex_lock(&team->closure_lock);
    struct closure closure = team->closure;
    pthread_mutex_unlock(&team->closure_lock);
    if (!ring || closure.reported || team_is_troubled(team))
        return CONVENE_OK;
    if (closure.error == CONVENE_ERR_MISMATCH)
        return team_closure_error(team);

    /* Earlier laps were audited when their last member retired them. */
    uint64_t last = ring_posted_by_all(ring, team->size);
    for (uint64_t round = last - place_in_lap(last); last && round <= last; round++) {
        int error = audit_round(team, round);
        if (error)
            return error;
    }
    for (int member = 0; member < team->size && closure.error == CONVENE_ERR_RANK_LEFT; member++)
        if (signature_of(ring, member, last + 1))
            return fail_audit(team, last + 1);
    return CONVENE_OK;
}
