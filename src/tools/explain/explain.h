/* convene-explain: an experiment is run on the virtual clock, and its outcome is shown. */
#ifndef CONVENE_TOOLS_EXPLAIN_H
#define CONVENE_TOOLS_EXPLAIN_H

#include <convene/corrected.h>
#include <stdio.h>

#include "algorithms/registry.h"
#include "tools/explain/label.h"

enum { EXIT_USAGE = 2, NAME_BYTES = 96 };

/* Beyond these sizes, an outcome leaves out what lies in its messages and buffers, and then how the
 * buffers change from round to round. */
enum { MOST_RANKS_WITH_CONTENTS = 64, MOST_RANKS_WITH_HISTORY = 16, MOST_ELEMENTS_SHOWN = 256 };

struct experiment {
    const struct collective_shape *shape;
    char name[NAME_BYTES]; /* of the algorithm, with its parameter */
    struct choice choice;  /* unless it is a corrected broadcast */
    bool is_corrected;
    convene_bcast_plan plan;
    int ranks, root;
    size_t count;
    convene_logp network;
    const bool *dead; /* by rank; NULL if none is */
    bool wants_details;
};

struct sent_message {
    int from, to, round;
    size_t bytes;
    double departure, arrival; /* the start of the send, and the end of the receive */
    bool is_correction;
    struct labels contents;
};

struct rank_outcome {
    struct labels send, recv;
    struct labels *history; /* `recv` at the start and after each round; or NULL */
    convene_bcast_report report;
};

struct outcome {
    struct experiment experiment;
    int rounds;
    size_t message_count, bytes;
    double time;
    int live, reached; /* ranks, in a corrected broadcast */
    /* The details. Messages are by round or, in a corrected broadcast, by departure. */
    bool has_contents, has_history;
    struct sent_message *messages;
    struct rank_outcome *ranks;
};

/* Means over the trials at one failure rate. */
struct sweep_point {
    int dead;
    double percent_dead, percent_reached, messages, time;
};

enum { MOST_SWEEP_POINTS = 11, MOST_SWEEP_SERIES = 3 };

struct sweep {
    int trials, point_count, series_count;
    struct sweep_series {
        struct experiment experiment;
        struct sweep_point points[MOST_SWEEP_POINTS];
    } series[MOST_SWEEP_SERIES];
};

/* experiment.c. The first is zeroed, and ends the program if there is no memory. */
void *allocate(size_t count, size_t size);
bool is_dead(const struct experiment *experiment, int rank);
struct outcome experiment_run(const struct experiment *experiment);
void outcome_free(struct outcome *outcome);
struct labels input_of(const struct outcome *outcome, int rank);
struct labels result_of(const struct outcome *outcome, int rank);

/* sweep.c: fills in the points of each series, up to `most_percent` dead. */
void sweep_run(struct sweep *sweep, double most_percent, uint64_t seed);

/* words.c. Each result lasts until the next call of the same function. */
const char *title_of(const struct experiment *experiment, bool with_algorithm);
const char *summary_of(const struct outcome *outcome);
const char *network_of(const struct experiment *experiment);
const char *correction_of(const struct experiment *experiment);
const char *fate_of(const struct outcome *outcome, int rank);

/* A way to show the three kinds of result. */
struct medium {
    void (*outcome)(FILE *file, const struct outcome *outcome);
    void (*comparison)(FILE *file, const struct outcome *outcomes, size_t count);
    void (*sweep)(FILE *file, const struct sweep *sweep);
};

extern const struct medium text_medium, json_medium, svg_medium;

#endif
