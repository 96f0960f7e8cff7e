#include "check/loan.h"

#include "os/source.h"

/* A new loan is compared with so many of the latest, which keeps the time linear. */
enum { MOST_LOANS_COMPARED = 1024 };

#define fail_misuse(...) fail(CONVENE_ERR_MISUSE, __VA_ARGS__)

static bool hides; /* set before any rank runs */

static struct loan *loan_in(const struct list *link)
{
    return container_of(link, struct loan, link);
}

static int check_memory(const struct footprint *footprint, const char *use)
{
    size_t valid;
    if (!footprint_strays(footprint, &valid))
        return CONVENE_OK;
    return fail_misuse("the call may %s beyond its buffer: AddressSanitizer finds that only the "
                       "first %zu bytes are valid\n  likely fix: make the count and the type fit "
                       "the buffer, and keep the buffer alive",
                       use, valid);
}

static int check_alone(const struct usage *usage)
{
    int error = check_memory(&usage->read, "read");
    if (error || (error = check_memory(&usage->written, "write")))
        return error;
    if (usage->written.overlaps_itself)
        return fail_misuse("the receive buffer's type or displacements name the same bytes twice");
    if (footprints_overlap(&usage->read, &usage->written))
        return fail_misuse("the send and receive buffers overlap");
    return CONVENE_OK;
}

static int check_against(const struct usage *usage, const struct loan *other)
{
    bool other_writes = footprints_overlap(&other->usage.written, &usage->read) ||
                        footprints_overlap(&other->usage.written, &usage->written);
    if (!other_writes && !footprints_overlap(&other->usage.read, &usage->written))
        return CONVENE_OK;
    return fail_misuse("the buffer overlaps one that %s%s may still be %s\n  likely fix: complete "
                       "that call first, or use another buffer",
                       other->origin.name, source_of(other->origin.site),
                       other_writes ? "writing" : "reading");
}

static void usage_free(struct usage *usage)
{
    footprint_free(&usage->read);
    footprint_free(&usage->written);
}

int loan_begin(struct list *ledger, struct call call, struct usage usage, struct loan **loan)
{
    footprint_finish(&usage.read);
    footprint_finish(&usage.written);
    int error = CONVENE_OK, compared = 0;
    for (const struct list *link = ledger->previous;
         !error && link != ledger && compared++ < MOST_LOANS_COMPARED; link = link->previous)
        error = check_against(&usage, loan_in(link));
    error = error ? error : check_alone(&usage);
    *loan = error ? NULL : malloc(sizeof **loan);
    if (!*loan) {
        usage_free(&usage);
        return error;
    }
    **loan = (struct loan){.origin = call, .usage = usage};
    list_append(ledger, &(*loan)->link);
    return CONVENE_OK;
}

void loans_seal(struct list *ledger)
{
    for (struct list *link = ledger->previous; link != ledger && !loan_in(link)->is_sealed;
         link = link->previous) {
        struct loan *loan = loan_in(link);
        loan->is_sealed = true;
        loan->read_hash = footprint_hash(&loan->usage.read);
        if (!loan->is_filling)
            loan_end_filling(loan);
    }
}

static void reveal(struct loan *loan)
{
    if (loan->is_hidden)
        footprint_reveal(&loan->usage.written);
    loan->is_hidden = false;
}

void loan_begin_filling(struct loan *loan)
{
    reveal(loan);
    if (loan->is_sealed && !loan->is_filling)
        loan->was_changed |= footprint_has_changed(&loan->usage.written, loan->written_hash);
    loan->is_filling = true;
}

void loan_end_filling(struct loan *loan)
{
    loan->is_filling = false;
    if (!loan->is_sealed)
        return;
    reveal(loan);
    loan->written_hash = footprint_hash(&loan->usage.written);
    if ((loan->is_hidden = hides))
        footprint_hide(&loan->usage.written);
}

int loan_end(struct loan *loan, struct call completion)
{
    loan_begin_filling(loan);
    bool was_changed =
        loan->was_changed ||
        (loan->is_sealed && footprint_has_changed(&loan->usage.read, loan->read_hash));
    struct call origin = loan->origin;
    loan_forgive(loan);
    if (!was_changed)
        return CONVENE_OK;
    return fail_misuse("the buffer given to %s%s was changed or freed before %s%s completed that "
                       "call\n  likely fix: leave the buffer alone until then, or use a copy",
                       origin.name, source_of(origin.site), completion.name,
                       source_of(completion.site));
}

void loan_forgive(struct loan *loan)
{
    reveal(loan);
    list_remove(&loan->link);
    usage_free(&loan->usage);
    free(loan);
}

void loans_start_hiding(void)
{
    hides = true;
}

const struct call *loans_borrower_of(const struct list *ledger, const void *address)
{
    struct run byte = {(uintptr_t)address, (uintptr_t)address + 1};
    list_for_each (link, ledger)
        if (loan_in(link)->is_hidden && footprints_overlap(&loan_in(link)->usage.written,
                                                           &(struct footprint){&byte, .count = 1}))
            return &loan_in(link)->origin;
    return NULL;
}

void loans_reveal(struct list *ledger)
{
    list_for_each (link, ledger)
        reveal(loan_in(link));
}
