/* The algorithms that a job has chosen. */
#ifndef CONVENE_ALGORITHMS_CHOOSE_H
#define CONVENE_ALGORITHMS_CHOOSE_H

#include "algorithms/registry.h"

/* By collective_kind. A choice without an algorithm leaves its collective to the engines. */
struct substitutes {
    struct choice choices[COLL_SCAN + 1];
};

#endif
