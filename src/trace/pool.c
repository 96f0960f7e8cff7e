#include "trace/pool.h"

#include <sys/mman.h>

#include "trace/record.h"

enum { SMALL_PAGE = 4 << 10, HUGE_PAGE = 2 << 20 };

bool pool_create(struct pool *pool)
{
    pool->memory = aligned_alloc(HUGE_PAGE, POOL_BYTES);
    if (!pool->memory)
        return false;
    madvise(pool->memory, POOL_BYTES, MADV_HUGEPAGE);
    for (size_t offset = 0; offset < POOL_BYTES; offset += SMALL_PAGE)
        pool->memory[offset] = 0;
    return true;
}

bool ledger_add_sheet(struct ledger *ledger, struct pool *pool, size_t item_bytes)
{
    size_t bytes = round_up(ITEMS_PER_SHEET * item_bytes, CACHE_LINE);
    /* Relaxed: it only deals out addresses. */
    size_t offset = atomic_fetch_add_explicit(&pool->used, bytes, memory_order_relaxed);
    if (offset + bytes > POOL_BYTES)
        return false;
    if (ledger->sheet_count == ledger->sheet_capacity) {
        char **grown = log_grow(ledger->sheets, sizeof *grown, &ledger->sheet_capacity, SIZE_MAX);
        if (!grown)
            return false;
        ledger->sheets = grown;
    }
    ledger->sheets[ledger->sheet_count++] = pool->memory + offset;
    return true;
}
