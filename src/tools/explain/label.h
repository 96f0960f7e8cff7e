/* The data of an experiment describes itself: each element says where it came from. */
#ifndef CONVENE_TOOLS_EXPLAIN_LABEL_H
#define CONVENE_TOOLS_EXPLAIN_LABEL_H

#include <stddef.h>
#include <stdint.h>

/* Element `index` of the inputs of `ranks` ranks round the ring from `first`, combined. */
struct label {
    uint16_t first, ranks; /* no ranks: nothing has been written here */
    uint32_t index;
};

struct labels {
    struct label *at;
    size_t count;
};

/* The operator of every reduction. `size` points at the number of ranks, an int. */
void labels_combine(void *left, const void *right, size_t count, void *size);

struct label_text {
    char text[40];
};

/* "b2" is rank 2's second element, "b0-2" combines those of ranks 0 to 2, and "." is nothing. */
struct label_text label_text(struct label label, int size);

#endif
