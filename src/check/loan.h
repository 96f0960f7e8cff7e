/* A call borrows its buffers until the program learns that it is complete. In a strict job each
 * rank keeps a ledger of these loans, to see whether it has used a buffer that was lent out.
 *
 * Errors here are CONVENE_ERR_MISUSE. */
#ifndef CONVENE_CHECK_LOAN_H
#define CONVENE_CHECK_LOAN_H

#include "check/footprint.h"
#include "team/rank.h"

/* What a call reads, and what it writes. */
struct usage {
    struct footprint read, written;
};

struct loan {
    struct list link; /* in the ledger, oldest first */
    struct call origin;
    struct usage usage;
    bool is_filling; /* the library may be writing to it at any moment */
    bool is_sealed;  /* its call has returned, and the hashes are of what the buffers held then */
    bool is_hidden;  /* see loans_start_hiding() */
    bool was_changed;
    uint64_t read_hash, written_hash;
};

/* Checks that the buffers are sound, and free for the rank's present call. It takes over `usage`.
 * `*loan` is NULL after an error, or if there was no memory to keep track. */
int loan_begin(struct list *ledger, struct call call, struct usage usage, struct loan **loan);

/* As a call returns: notes what the buffers that it leaves on loan hold. */
void loans_seal(struct list *ledger);

/* Around the library's own writing. */
void loan_begin_filling(struct loan *loan);
void loan_end_filling(struct loan *loan);

/* Frees the loan, and fails if the buffers were touched before `completion`. */
int loan_end(struct loan *loan, struct call completion);

/* Frees it without looking. */
void loan_forgive(struct loan *loan);

/* From now on, in the whole process, AddressSanitizer stops a program that so much as reads a
 * buffer lent for writing. That ends the process, so it is for the launcher to ask. */
void loans_start_hiding(void);

/* The call for which `address` is hidden, or NULL. */
const struct call *loans_borrower_of(const struct list *ledger, const void *address);

/* For a look at memory that may contain such buffers. */
void loans_reveal(struct list *ledger);

#endif
