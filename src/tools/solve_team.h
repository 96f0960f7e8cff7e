/* The part of convene-solve that runs on every rank. */
#ifndef CONVENE_TOOLS_SOLVE_TEAM_H
#define CONVENE_TOOLS_SOLVE_TEAM_H

#include "tools/market.h"

enum preconditioning { AUTOMATIC, NONE, JACOBI, BLOCK, TWO_LEVEL };

/* As the command line spells them, ending in NULL. */
extern const char *const preconditioning_names[];
extern const char *const method_names[];

struct system {
    convene_triplet *a;
    size_t entries;
    struct market_array sides; /* each column is a b, until its x replaces it */
    convene_solve_options options;
    enum preconditioning preconditioning;
    bool quiet;
};

/* Shows progress, and explains a failure, on standard error. */
bool solve_on_team(int ranks, struct system *system);

#endif
