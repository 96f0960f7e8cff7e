/* convene-explain: runs a collective's algorithms and shows what they do. */
#include <err.h>

#include "tools/explain/command.h"

/* These bound the time and memory of a run. */
enum { MOST_RANKS_IF_QUADRATIC = 1024, MOST_ELEMENTS = 1 << 27, MOST_COMPARED = 16 };

struct output {
    FILE *file;
    const struct medium *medium;
};

/* The terminal's, and perhaps a picture. */
struct outputs {
    struct output at[2];
    size_t count;
};

static bool cuts_block(const struct experiment *experiment)
{
    return !experiment->is_corrected && experiment->choice.algorithm->cuts_block;
}

/* Whether its messages, or their bytes, can grow with the square of the ranks. */
static bool is_quadratic(const struct experiment *experiment)
{
    enum collective_kind kind = experiment->shape->kind;
    return kind == COLL_ALLGATHER || kind == COLL_ALLTOALL || cuts_block(experiment);
}

static void check_size(const struct experiment *experiment)
{
    size_t ranks = (size_t)experiment->ranks, elements = 0;
    if (is_quadratic(experiment) && ranks > MOST_RANKS_IF_QUADRATIC)
        errx(EXIT_USAGE, "%s=%s is shown on at most %d ranks",
             collective_name(experiment->shape->kind), experiment->name, MOST_RANKS_IF_QUADRATIC);
    for (int rank = 0; rank < experiment->ranks; rank++)
        elements +=
            experiment->count *
            (shape_send_blocks(experiment->shape, experiment->ranks, rank, experiment->root) +
             shape_recv_blocks(experiment->shape, experiment->ranks, rank, experiment->root));
    if (elements > MOST_ELEMENTS)
        errx(EXIT_USAGE,
             "the ranks' buffers would hold %zu elements, but at most %d are allowed; lower the "
             "count and raise G instead",
             elements, MOST_ELEMENTS);
}

/* Once the results are in, so that a mistake leaves an existing picture alone. */
static struct outputs open_outputs(const struct command *command)
{
    struct outputs outputs = {{{stdout, command->wants_json ? &json_medium : &text_medium}}, 1};
    if (!command->svg_path)
        return outputs;
    outputs.at[outputs.count++] = (struct output){fopen(command->svg_path, "w"), &svg_medium};
    if (!outputs.at[1].file)
        err(EXIT_FAILURE, "%s", command->svg_path);
    return outputs;
}

static void close_outputs(const struct command *command, struct outputs outputs)
{
    for (size_t i = 0; i < outputs.count; i++)
        if (ferror(outputs.at[i].file) || fclose(outputs.at[i].file) != 0)
            err(EXIT_FAILURE, "%s", i == 0 ? "standard output" : command->svg_path);
}

static void explain(const struct command *command)
{
    struct experiment experiment = command->experiment;
    choose_algorithm(&experiment, command->algorithm);
    if (!command->has_count && cuts_block(&experiment))
        experiment.count = (size_t)experiment.ranks;
    experiment.wants_details = true;
    check_size(&experiment);
    struct outcome outcome = experiment_run(&experiment);

    struct outputs outputs = open_outputs(command);
    for (size_t i = 0; i < outputs.count; i++)
        outputs.at[i].medium->outcome(outputs.at[i].file, &outcome);
    close_outputs(command, outputs);
    outcome_free(&outcome);
}

/* Returns how many there are. */
static size_t list_rivals(const struct experiment *model, struct experiment *rivals)
{
    size_t count = 0, index = 0;
    if (model->is_corrected) {
        for (; count < SPREAD_COUNT; count++) {
            rivals[count] = *model;
            choose_algorithm(&rivals[count], spread_names[count]);
        }
        return count;
    }
    for (const convene_algorithm *each;
         count < MOST_COMPARED && (each = algorithm_next(model->shape, &index));) {
        rivals[count] = *model;
        choose_algorithm(&rivals[count], each->name);
        if (each->cuts_block && model->ranks > MOST_RANKS_IF_QUADRATIC)
            warnx("leaving out %s, which is shown on at most %d ranks", each->name,
                  MOST_RANKS_IF_QUADRATIC);
        else
            count++;
    }
    return count;
}

static void compare(const struct command *command)
{
    struct experiment rivals[MOST_COMPARED];
    struct outcome outcomes[MOST_COMPARED];
    size_t count = list_rivals(&command->experiment, rivals), elements = command->experiment.count;
    for (size_t i = 0; i < count; i++)
        if (!command->has_count && cuts_block(&rivals[i]))
            elements = (size_t)rivals[i].ranks;
    for (size_t i = 0; i < count; i++) {
        rivals[i].count = elements;
        check_size(&rivals[i]);
        outcomes[i] = experiment_run(&rivals[i]);
    }

    struct outputs outputs = open_outputs(command);
    for (size_t i = 0; i < outputs.count; i++)
        outputs.at[i].medium->comparison(outputs.at[i].file, outcomes, count);
    close_outputs(command, outputs);
    for (size_t i = 0; i < count; i++)
        outcome_free(&outcomes[i]);
}

/* Without --correction, there is a series for each kind. */
static void sweep_failure_rate(const struct command *command)
{
    struct sweep sweep = {.trials = command->trials,
                          .series_count = command->has_correction ? 1 : MOST_SWEEP_SERIES};
    for (int i = 0; i < sweep.series_count; i++) {
        struct experiment *experiment = &sweep.series[i].experiment;
        *experiment = command->experiment;
        choose_algorithm(experiment, command->algorithm ? command->algorithm : "binomial");
        check_size(experiment);
        if (!command->has_correction)
            experiment->plan.correction = (convene_correction)i;
    }
    sweep_run(&sweep, command->most_percent_dead, command->experiment.plan.seed);

    struct outputs outputs = open_outputs(command);
    for (size_t i = 0; i < outputs.count; i++)
        outputs.at[i].medium->sweep(outputs.at[i].file, &sweep);
    close_outputs(command, outputs);
}

int main(int argc, char **argv)
{
    struct command command = command_read(argc, argv);
    if (command.wants_sweep)
        sweep_failure_rate(&command);
    else if (command.algorithm)
        explain(&command);
    else
        compare(&command);
    free((void *)command.experiment.dead);
    return EXIT_SUCCESS;
}
