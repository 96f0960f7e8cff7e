/* Corrected broadcasts at rising failure rates. Every series meets the same dead ranks. */
#include <math.h>

#include "tools/explain/explain.h"

/* Each set of `wanted` ranks other than the root is equally likely. One seed's set holds those that
 * it gives for fewer, so the curves show the rate and not the luck of the draw. */
static void choose_dead(const struct experiment *experiment, int wanted, uint64_t seed, bool *dead)
{
    unsigned short state[] = {(unsigned short)(seed >> 32), (unsigned short)(seed >> 16),
                              (unsigned short)seed};
    memset(dead, 0, (size_t)experiment->ranks * sizeof *dead);
    while (wanted > 0) {
        int rank = (int)(erand48(state) * experiment->ranks);
        if (rank != experiment->root && !dead[rank]) {
            dead[rank] = true;
            wanted--;
        }
    }
}

static void add_trial(struct sweep_series *series, int point, const bool *dead, uint64_t seed)
{
    struct experiment experiment = series->experiment;
    experiment.dead = dead;
    experiment.plan.seed = seed;
    struct outcome outcome = experiment_run(&experiment);
    series->points[point].percent_reached += 100.0 * outcome.reached / outcome.live;
    series->points[point].messages += (double)outcome.message_count;
    series->points[point].time += outcome.time;
    outcome_free(&outcome);
}

static void take_means(struct sweep_point *point, int trials)
{
    point->percent_reached /= trials;
    point->messages /= trials;
    point->time /= trials;
}

void sweep_run(struct sweep *sweep, double most_percent, uint64_t seed)
{
    const struct experiment *model = &sweep->series->experiment;
    int most_dead = (int)fmin(ceil(most_percent * model->ranks / 100), model->ranks - 1);
    int steps = most_dead < MOST_SWEEP_POINTS ? most_dead : MOST_SWEEP_POINTS - 1;
    bool *dead = allocate((size_t)model->ranks, sizeof *dead);

    sweep->point_count = steps + 1;
    for (int point = 0; point <= steps; point++) {
        int count = point == 0 ? 0 : (point * most_dead + steps / 2) / steps;
        for (int trial = 0; trial < sweep->trials; trial++) {
            choose_dead(model, count, (seed + (uint64_t)trial + 1) * 0x9e3779b97f4a7c15, dead);
            for (int i = 0; i < sweep->series_count; i++)
                add_trial(&sweep->series[i], point, dead, seed + (uint64_t)trial);
        }
        for (int i = 0; i < sweep->series_count; i++) {
            struct sweep_point *means = &sweep->series[i].points[point];
            take_means(means, sweep->trials);
            means->dead = count;
            means->percent_dead = 100.0 * count / model->ranks;
        }
    }
    free(dead);
}
