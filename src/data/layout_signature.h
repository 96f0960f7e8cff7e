/* How a layout that is being built keeps track of its types. */
#ifndef CONVENE_DATA_LAYOUT_SIGNATURE_H
#define CONVENE_DATA_LAYOUT_SIGNATURE_H

#include "data/layout.h"

/* The digest of no data. No type has its signature. */
#define EMPTY_DIGEST ((struct digest){.hash = 0, .power = 1, .signature = UINT32_MAX})

/* Notes that from byte `start` on, the data is a row of `part`. */
void layout_append_term(struct layout *layout, const struct layout *part, size_t start);

/* Sets the digest and the signature, once the size is final. */
void layout_close_terms(struct layout *layout);

#endif
