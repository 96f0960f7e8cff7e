/* Whether the ranks of all processes made the same call, and the words for it if not. */
#include "cluster/round.h"
#include "coll/agreement.h"
#include "coll/exchange.h"
#include "os/scramble.h"
#include "os/text.h"

static bool is_fold(const struct collective *collective)
{
    return collective->engine == &fold_engine;
}

int call_sign(struct collective *collective)
{
    const struct collective_call *call = &collective->call;
    collective->engine = engines[call->kind];
    collective->signature = (struct signature){.kind = (uint16_t)call->kind};
    collective->scratch = NULL;
    int error = call->refusal ? call->refusal : collective->engine->plan(collective);
    if (unlikely(collective->scratch))
        free(collective->scratch);
    /* A function lies at another address in each process, so only its elements are compared. */
    if (!error && is_fold(collective) && !call->reducer.kernel)
        collective->signature.op = (uint32_t)call->send.view.layout->size | UINT32_C(1) << 31;
    return error;
}

/* The hash of the block that one side of a call has for `peer`. If the block is not empty, its type
 * goes in the signature. */
static uint64_t weigh(struct collective *collective, const struct blocks *side, int peer)
{
    int self = comm_of(collective)->index;
    bool sends = side == &collective->call.send;
    size_t count = side->spread ? (size_t)numbers_at(side->spread->counts, peer) : side->view.count;
    if (count && !is_fold(collective))
        collective->signature.type = side->view.layout->signature;
    uint64_t pair = (uint64_t)(sends ? self : peer) << 32 | (uint64_t)(sends ? peer : self);
    return scramble(scramble(pair + 1) + count * side->view.layout->size);
}

uint64_t call_balance(struct collective *collective)
{
    const struct collective_call *call = &collective->call;
    if (likely(!call->irregular))
        return 0;
    const struct pattern *pattern = &patterns[is_fold(collective) ? COLL_ALLTOALL : call->kind];
    int self = comm_of(collective)->index;
    uint64_t balance = 0;
    for (int peer = 0; peer < comm_of(collective)->size; peer++) {
        if (pattern_joins(pattern, call->root, self, peer))
            balance += weigh(collective, &call->send, peer);
        if (pattern_joins(pattern, call->root, peer, self))
            balance -= weigh(collective, &call->recv, peer);
    }
    return balance;
}

/* A member and its call. */
struct witness {
    const struct signature *signature;
    int member;
};

static COLD int fail_to_agree(struct witness a, struct witness b)
{
    const char *subject = signature_difference(a.signature, b.signature);
    struct text text;
    if (text_open(&text)) {
        fprintf(text.file, "ranks disagree on %s:\n  rank %d called ",
                subject ? subject : "the type", a.member);
        signature_print(text.file, a.signature);
        fprintf(text.file, "\n  rank %d called ", b.member);
        signature_print(text.file, b.signature);
    }
    return error_restore(CONVENE_ERR_MISMATCH, text_close(&text));
}

/* Raw bytes agree with any type, so the model is the first call that has one. */
static int compare(struct witness *model, struct witness next)
{
    if (unlikely(!same_call(model->signature, next.signature)))
        return fail_to_agree(*model, next);
    if (model->signature->type == SIGNATURE_ANY)
        *model = next;
    return CONVENE_OK;
}

static int judge_locally(const struct round *round, struct party party, struct witness *model)
{
    for (int seat = 0; seat < party.count; seat++) {
        const struct collective *collective = round->calls[seat];
        const char *reason = collective->operation.message;
        if (unlikely(collective->error))
            return fail(collective->error, "on rank %d: %s", party.members[seat],
                        reason ? reason : convene_error_name(collective->error));
    }
    int error = CONVENE_OK;
    for (int seat = 1; seat < party.count && !error; seat++)
        error =
            compare(model, (struct witness){&round->calls[seat]->signature, party.members[seat]});
    return error;
}

/* SIZE_MAX if some member has too much. */
static size_t bytes_of_parcels(const struct round *round, int seats)
{
    size_t total = 0;
    for (int seat = 0; seat < seats; seat++) {
        size_t bytes = parcel_bytes(round->calls[seat]);
        if (bytes == SIZE_MAX)
            return SIZE_MAX;
        total += bytes;
    }
    return total;
}

/* Zeroed, so that no padding travels unset. NULL without memory. */
static struct manifest *manifest_create(struct round *round, size_t contents)
{
    size_t bytes = round_up(sizeof(struct manifest) + contents, _Alignof(struct manifest));
    round->own = packet_create(round->span->process, round_header(round, 1, bytes));
    if (!round->own)
        return NULL;
    struct manifest *manifest = memset(round->own->payload, 0, bytes);
    manifest->bytes = (uint32_t)bytes;
    round->manifests[round->span->place] = manifest;
    return manifest;
}

static COLD void write_error(struct round *round, int error)
{
    size_t bytes = strlen(convene_error_message()) + 1;
    struct manifest *manifest = manifest_create(round, bytes);
    if (!manifest)
        return;
    manifest->error = (uint8_t)error;
    memcpy(manifest->contents, convene_error_message(), bytes);
}

void manifest_write(struct round *round)
{
    struct party party = span_party(round->span, round->span->place);
    struct witness model = {&round->calls[0]->signature, party.members[0]};
    int error = judge_locally(round, party, &model);
    if (unlikely(error)) {
        write_error(round, error);
        return;
    }
    size_t parcels = bytes_of_parcels(round, party.count);
    struct manifest *manifest = manifest_create(round, parcels == SIZE_MAX ? 0 : parcels);
    if (!manifest)
        return;
    manifest->signature = *model.signature;
    manifest->spokesman = model.member;
    manifest->balance = round->balance;
    manifest->has_parcels = parcels != SIZE_MAX;
    round->has_plan = !manifest->has_parcels || (model.signature->traits & TRAIT_IRREGULAR);
    if (round->has_plan) {
        round->plan = (struct plan){0};
        lease_take(round->span->process, &round->plan.lease);
        manifest->tag = round->plan.lease.tag;
    }

    char *next = manifest->contents;
    for (int seat = 0; seat < party.count; seat++) {
        const struct collective *collective = round->calls[seat];
        manifest->wants_total |= is_fold(collective) && collective->posting.wants_total;
        if (manifest->has_parcels)
            next = parcel_write(collective, next);
    }
    if (parcels_stay_here(round))
        round->own->header.bytes = manifest->bytes = sizeof *manifest;
}

int manifests_judge(const struct round *round)
{
    int places = round->span->places;
    for (int place = 0; place < places; place++)
        if (unlikely(round->manifests[place]->error))
            return fail(round->manifests[place]->error, "%s", round->manifests[place]->contents);

    struct witness model = {&round->manifests[0]->signature, round->manifests[0]->spokesman};
    uint64_t balance = round->manifests[0]->balance;
    for (int place = 1; place < places; place++) {
        const struct manifest *manifest = round->manifests[place];
        int error = compare(&model, (struct witness){&manifest->signature, manifest->spokesman});
        if (unlikely(error))
            return error;
        balance += manifest->balance;
    }
    if (likely(balance == 0))
        return CONVENE_OK;
    return fail(CONVENE_ERR_MISMATCH,
                "ranks disagree on the counts: in %s, some rank sends another more or less than "
                "that one expects",
                collective_name(model.signature->kind));
}
