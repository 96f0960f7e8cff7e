/* What the command line asks for. Its mistakes end the program with EXIT_USAGE. */
#ifndef CONVENE_TOOLS_EXPLAIN_COMMAND_H
#define CONVENE_TOOLS_EXPLAIN_COMMAND_H

#include "tools/explain/explain.h"

struct command {
    struct experiment experiment; /* without an algorithm; `dead` is from malloc */
    const char *algorithm;        /* or NULL */
    bool has_count, has_correction;
    bool wants_json, wants_sweep;
    const char *svg_path; /* or NULL */
    double most_percent_dead;
    int trials;
};

struct command command_read(int argc, char **argv);

/* By convene_spread. */
enum { SPREAD_COUNT = CONVENE_SPREAD_GOSSIP + 1 };
extern const char *const spread_names[SPREAD_COUNT];

/* Gives the experiment the algorithm of that name. */
void choose_algorithm(struct experiment *experiment, const char *name);

#endif
