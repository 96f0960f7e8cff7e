/* The placement problem that a test works on, and plain loops that judge its result. */
#ifndef CONVENE_TESTS_BALANCE_PROBLEM_H
#define CONVENE_TESTS_BALANCE_PROBLEM_H

#include <convene/balance.h>

enum { MOST_OBJECTS = 4096, MOST_RANKS = 128 };

struct problem {
    size_t objects, edge_count;
    double loads[MOST_OBJECTS];
    convene_edge edges[4 * MOST_OBJECTS];
    bool has_current, pinned[MOST_OBJECTS];
    int current[MOST_OBJECTS];
    int ranks, team_size;
    double tolerance;

    int placement[MOST_OBJECTS];
    convene_balance_report report;
};

extern struct problem problem;

void make_grid(size_t width, size_t height, uint64_t bytes, int ranks, int team_size);
void make_random(uint64_t seed, size_t most_objects, uint64_t most_ranks);

int place_into(int *placement, convene_balance_report *report);

/* Places the problem, and checks all that holds for any input. */
void place(void);

double reference_imbalance(const int *placement);
void check_quality(const convene_balance_quality *quality, const int *placement);

#endif
