/* What passes the Matrix Market screen, CHOLMOD reads as the matrix that the screen promised. */
#include "tools/market.h"

#include <math.h>

#include "fuzz.h"

enum { LONGEST_SIDE = 10000 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct market_text file;
    if (market_screen(as_file(data, size), &file) && file.rows <= LONGEST_SIDE &&
        file.columns <= LONGEST_SIDE) {
        convene_triplet *entries;
        size_t count;
        bool is_read = market_read(&file, &entries, &count);
        assert(is_read && count <= file.entries);
        for (size_t i = 0; i < count; i++)
            assert(entries[i].row < file.rows && entries[i].column < file.columns &&
                   !isnan(entries[i].value));
        free(entries);
    }
    free(file.text);
    return 0;
}
