#include "tools/explain/label.h"

#include <stdio.h>

/* Every algorithm of the textbook joins runs of ranks that touch on the ring. */
void labels_combine(void *left, const void *right, size_t count, void *size)
{
    int ranks = *(const int *)size;
    struct label *result = left;
    const struct label *other = right;
    for (size_t i = 0; i < count; i++) {
        if ((result[i].first + result[i].ranks) % ranks != other[i].first)
            result[i].first = other[i].first;
        result[i].ranks = (uint16_t)(result[i].ranks + other[i].ranks);
        if (result[i].ranks == ranks)
            result[i].first = 0;
    }
}

/* a to z, then aa, ab... Returns the end. */
static char *put_letters(char *to, uint32_t index)
{
    if (index >= 26)
        to = put_letters(to, index / 26 - 1);
    *to = (char)('a' + index % 26);
    return to + 1;
}

static char *put_run(char *to, int first, int last)
{
    return to + (first == last ? sprintf(to, "%d", first) : sprintf(to, "%d-%d", first, last));
}

struct label_text label_text(struct label label, int size)
{
    struct label_text result = {"."};
    if (label.ranks == 0)
        return result;
    char *end = put_letters(result.text, label.index);
    int last = label.first + label.ranks - 1;
    if (last >= size) {
        end = put_run(end, 0, last - size);
        *end++ = ',';
        last = size - 1;
    }
    put_run(end, label.first, last);
    return result;
}
