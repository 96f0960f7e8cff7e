#include "balance/problem.h"

#include "support/suite.h"

#include <math.h>

struct problem problem;

void make_grid(size_t width, size_t height, uint64_t bytes, int ranks, int team_size)
{
    problem = (struct problem){
        .objects = width * height, .ranks = ranks, .team_size = team_size, .tolerance = 0.05};
    for (size_t v = 0; v < problem.objects; v++) {
        problem.loads[v] = 1;
        if (v % width > 0)
            problem.edges[problem.edge_count++] = (convene_edge){v, v - 1, bytes};
        if (v >= width)
            problem.edges[problem.edge_count++] = (convene_edge){v - width, v, bytes};
    }
}

int place_into(int *placement, convene_balance_report *report)
{
    convene_graph graph = {problem.objects, problem.loads, problem.edge_count, problem.edges};
    return convene_balance_place(&graph, problem.ranks,
                                 &(convene_balance_options){problem.team_size, problem.tolerance},
                                 problem.has_current ? problem.current : NULL,
                                 problem.has_current ? problem.pinned : NULL, placement, report);
}

double reference_imbalance(const int *placement)
{
    double heaviest = 0, total = 0, busiest = 0, on_rank[MOST_RANKS] = {0};
    for (size_t v = 0; v < problem.objects; v++)
        heaviest = fmax(heaviest, problem.loads[v]);
    for (size_t v = 0; v < problem.objects; v++) {
        double load = heaviest > 0 ? problem.loads[v] / heaviest : 1;
        total += load;
        busiest = fmax(busiest, on_rank[placement[v]] += load);
    }
    return total > 0 ? busiest * problem.ranks / total - 1 : 0;
}

static double reference_cut(const int *placement, int group_size)
{
    double cut = 0;
    for (const convene_edge *edge = problem.edges; edge < problem.edges + problem.edge_count;
         edge++)
        if (placement[edge->from] / group_size != placement[edge->to] / group_size)
            cut += (double)edge->bytes;
    return cut;
}

void check_quality(const convene_balance_quality *quality, const int *placement)
{
    ck_assert_double_eq_tol(quality->imbalance, reference_imbalance(placement), 1e-9);
    ck_assert_double_eq(quality->team_cut, reference_cut(placement, problem.team_size));
    ck_assert_double_eq(quality->rank_cut, reference_cut(placement, 1));
}

void place(void)
{
    ck_assert_msg(place_into(problem.placement, &problem.report) == CONVENE_OK, "%s",
                  convene_error_message());
    size_t invalid = 0, moved = 0;
    for (size_t v = 0; v < problem.objects; v++) {
        bool moves = problem.has_current && problem.placement[v] != problem.current[v];
        invalid += problem.placement[v] < 0 || problem.placement[v] >= problem.ranks ||
                   (moves && problem.pinned[v]);
        moved += moves;
    }
    ck_assert_uint_eq(invalid, 0);
    ck_assert_uint_eq(problem.report.moved, moved);
    check_quality(&problem.report.after, problem.placement);
    if (problem.has_current)
        check_quality(&problem.report.before, problem.current);
    ck_assert_double_le(problem.report.imbalance_bound, problem.report.after.imbalance + 1e-9);
    ck_assert_int_eq(problem.report.verdict == CONVENE_BALANCE_MET,
                     problem.report.after.imbalance <= problem.tolerance + 1e-9);
}

void make_random(uint64_t seed, size_t most_objects, uint64_t most_ranks)
{
    size_t objects = 1 + test_random(&seed) % most_objects;
    int ranks = 1 + (int)(test_random(&seed) % most_ranks);
    make_grid(objects, 1, test_random(&seed) % 3, ranks, 1 + (int)(test_random(&seed) % 9));
    problem.has_current = test_random(&seed) % 2;
    uint64_t spread = 1 + test_random(&seed) % 12, pin_rarity = 5 + test_random(&seed) % 99;
    for (size_t v = 0; v < objects; v++) {
        uint64_t scale = 2U << test_random(&seed) % spread;
        problem.loads[v] = (double)(test_random(&seed) % scale);
        problem.current[v] = (int)(test_random(&seed) % (uint64_t)ranks);
        problem.pinned[v] = problem.has_current && test_random(&seed) % pin_rarity == 0;
        size_t other = test_random(&seed) % objects;
        problem.edges[problem.edge_count++] = (convene_edge){v, other, 1ULL << seed % 41};
    }
}
