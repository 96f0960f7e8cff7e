/* The memory that all of a trace's ranks record into, and lists that grow in it.
 *
 * It is one block because that bounds it, lets a busy rank use what idle ones leave, and can be
 * touched before the run. Page faults cost more than recording does, and would show in the trace.
 */
#ifndef CONVENE_TRACE_POOL_H
#define CONVENE_TRACE_POOL_H

#include <stdatomic.h>
#include <stdbool.h>

#include "os/compiler.h"

enum { POOL_BYTES = 24 << 20, ITEMS_PER_SHEET = 32 };

struct pool {
    char *memory; /* from malloc, or NULL */
    _Alignas(CACHE_LINE) _Atomic size_t used;
};

/* Items of one size, which never move. It has one writer at a time. */
struct ledger {
    char **sheets; /* from malloc */
    size_t count, sheet_count, sheet_capacity;
};

bool pool_create(struct pool *pool);

/* False once the pool is used up. */
COLD bool ledger_add_sheet(struct ledger *ledger, struct pool *pool, size_t item_bytes);

static inline void *ledger_at(const struct ledger *ledger, size_t index, size_t item_bytes)
{
    return ledger->sheets[index / ITEMS_PER_SHEET] + index % ITEMS_PER_SHEET * item_bytes;
}

/* The place of a new last item, or NULL. */
static inline void *ledger_append(struct ledger *ledger, struct pool *pool, size_t item_bytes)
{
    if (unlikely(ledger->count == ledger->sheet_count * ITEMS_PER_SHEET) &&
        !ledger_add_sheet(ledger, pool, item_bytes))
        return NULL;
    return ledger_at(ledger, ledger->count++, item_bytes);
}

#endif
