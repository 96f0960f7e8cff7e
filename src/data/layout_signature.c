/* Each byte of data stands for its basic type, and a sequence of bytes is hashed as a polynomial in
 * RADIX. The hash depends on the sequence alone, two can be joined, and n repeats cost log n. So a
 * signature is the same however its layout was built. A collision can only hide a mistake. */
#include "data/layout_signature.h"

#include "data/layout_row.h"

enum {
    PRIME = 0x7fffffff,
    RADIX = 742938285, /* a primitive root of PRIME */
    /* Mixed sequences lie above the basic types and below sized_layout()'s, which set bit 31. */
    FIRST_MIXED_SIGNATURE = NAMED_SIGNATURES
};

static bool is_empty(struct digest digest)
{
    return digest.signature == EMPTY_DIGEST.signature;
}

static struct digest join(struct digest a, struct digest b)
{
    if (is_empty(a) || is_empty(b))
        return is_empty(a) ? b : a;
    bool has_raw_bytes = a.signature == SIGNATURE_ANY || b.signature == SIGNATURE_ANY;
    uint32_t common = a.signature == b.signature ? a.signature : SIGNATURE_MIXED;
    return (struct digest){.hash = (uint32_t)(((uint64_t)a.hash * b.power + b.hash) % PRIME),
                           .power = (uint32_t)((uint64_t)a.power * b.power % PRIME),
                           .signature = has_raw_bytes ? SIGNATURE_ANY : common};
}

static struct digest repeat(struct digest digest, size_t times)
{
    struct digest all = EMPTY_DIGEST;
    for (; times > 0; times /= 2) {
        if (times % 2)
            all = join(all, digest);
        digest = join(digest, digest);
    }
    return all;
}

/* Of the first `bytes` of data in a row of elements. */
static struct digest digest_of(const struct layout *layout, size_t bytes)
{
    struct digest digest = EMPTY_DIGEST;
    while (bytes > 0 && layout->signature == SIGNATURE_MIXED) {
        digest = join(digest, repeat(layout->digest, bytes / layout->size));
        bytes %= layout->size;
        const struct layout_term *term = PART_HOLDING(layout->terms, layout->term_count, bytes);
        digest = join(digest, term->before);
        bytes -= term->start;
        layout = term->layout;
    }
    struct digest one_byte = {layout->signature % PRIME, RADIX, layout->signature};
    return join(digest, repeat(one_byte, bytes));
}

uint32_t layout_signature(const struct layout *layout, size_t bytes)
{
    struct digest digest = digest_of(layout, bytes);
    if (is_empty(digest))
        return SIGNATURE_ANY;
    if (digest.signature != SIGNATURE_MIXED)
        return digest.signature;
    return FIRST_MIXED_SIGNATURE + digest.hash % (PRIME - FIRST_MIXED_SIGNATURE);
}

/* Of the data up to `end`, where the last term stops. */
static struct digest digest_of_terms(const struct layout *layout, size_t end)
{
    if (layout->term_count == 0)
        return EMPTY_DIGEST;
    const struct layout_term *last = &layout->terms[layout->term_count - 1];
    return join(last->before, digest_of(last->layout, end - last->start));
}

void layout_append_term(struct layout *layout, const struct layout *part, size_t start)
{
    if (layout->term_count == 0) {
        layout->exact_signature = part->exact_signature;
    } else {
        const struct layout *last = layout->terms[layout->term_count - 1].layout;
        if (last == part ||
            (last->signature == part->signature && part->signature != SIGNATURE_MIXED))
            return;
    }
    layout->terms[layout->term_count] =
        (struct layout_term){part, start, digest_of_terms(layout, start)};
    layout->term_count++;
}

void layout_close_terms(struct layout *layout)
{
    layout->digest = digest_of_terms(layout, layout->size);
    if (layout->term_count == 0)
        layout->signature = SIGNATURE_ANY;
    else if (layout->term_count == 1)
        layout->signature = layout->terms->layout->signature;
    else
        layout->signature = SIGNATURE_MIXED;
}
