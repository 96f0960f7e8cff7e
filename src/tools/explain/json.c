/* Results as JSON. */
#include <err.h>
#include <jansson.h>
#include <math.h>

#include "tools/explain/explain.h"

/* Jansson fails only for want of memory. */
static void insist(int error)
{
    if (error)
        errx(EXIT_FAILURE, "out of memory");
}

static void add(json_t *array, json_t *value)
{
    insist(json_array_append_new(array, value));
}

static void merge(json_t *object, json_t *more)
{
    insist(json_object_update_new(object, more));
}

static json_t *number(double value)
{
    return value == floor(value) && value < 1e15 ? json_integer((json_int_t)value)
                                                 : json_real(value);
}

static json_t *labels_json(struct labels labels, int size)
{
    json_t *array = json_array();
    for (size_t i = 0; i < labels.count; i++)
        add(array, json_string(label_text(labels.at[i], size).text));
    return array;
}

static json_t *experiment_json(const struct experiment *experiment)
{
    convene_logp network = experiment->network;
    json_t *object = json_pack(
        "{ss ss si si sI s{so so so so}}", "collective", collective_name(experiment->shape->kind),
        "algorithm", experiment->name, "ranks", experiment->ranks, "root", experiment->root,
        "count", (json_int_t)experiment->count, "logp", "L", number(network.latency), "o",
        number(network.overhead), "g", number(network.gap), "G", number(network.per_byte));
    if (experiment->is_corrected)
        merge(object, json_pack("{ss}", "correction", correction_of(experiment)));
    return object;
}

static json_t *figures_json(const struct outcome *outcome)
{
    json_t *object = experiment_json(&outcome->experiment);
    merge(object, json_pack("{si sI sI so}", "rounds", outcome->rounds, "messages",
                            (json_int_t)outcome->message_count, "bytes", (json_int_t)outcome->bytes,
                            "time", number(outcome->time)));
    if (outcome->experiment.is_corrected)
        merge(object, json_pack("{si si}", "live", outcome->live, "reached", outcome->reached));
    return object;
}

static json_t *message_json(const struct outcome *outcome, const struct sent_message *message)
{
    json_t *object =
        json_pack("{si si si sI so so}", "round", message->round, "from", message->from, "to",
                  message->to, "bytes", (json_int_t)message->bytes, "departure",
                  number(message->departure), "arrival", number(message->arrival));
    if (outcome->has_contents)
        merge(object,
              json_pack("{so}", "data", labels_json(message->contents, outcome->experiment.ranks)));
    if (outcome->experiment.is_corrected)
        merge(object, json_pack("{sb sb}", "correction", message->is_correction, "lost",
                                is_dead(&outcome->experiment, message->to)));
    return object;
}

static json_t *rank_json(const struct outcome *outcome, int rank)
{
    int size = outcome->experiment.ranks, from = outcome->ranks[rank].report.from;
    if (outcome->experiment.is_corrected)
        return json_pack("{si ss so}", "rank", rank, "reached", fate_of(outcome, rank), "from",
                         from < 0 ? json_null() : json_integer(from));
    return json_pack("{si so so}", "rank", rank, "before",
                     labels_json(input_of(outcome, rank), size), "after",
                     labels_json(result_of(outcome, rank), size));
}

static void dump(FILE *file, json_t *value)
{
    insist(!value);
    json_dumpf(value, file, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
    fputc('\n', file);
    json_decref(value);
}

static void dump_outcome(FILE *file, const struct outcome *outcome)
{
    json_t *object = figures_json(outcome), *sends = json_array(), *ranks = json_array();
    for (size_t i = 0; i < outcome->message_count; i++)
        add(sends, message_json(outcome, &outcome->messages[i]));
    for (int rank = 0; rank < outcome->experiment.ranks; rank++)
        if (outcome->has_contents || outcome->experiment.is_corrected)
            add(ranks, rank_json(outcome, rank));
    merge(object, json_pack("{so so}", "sends", sends, "per_rank", ranks));
    dump(file, object);
}

static void dump_comparison(FILE *file, const struct outcome *outcomes, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        add(array, figures_json(&outcomes[i]));
    dump(file, array);
}

static void dump_sweep(FILE *file, const struct sweep *sweep)
{
    json_t *array = json_array();
    for (const struct sweep_series *series = sweep->series;
         series < sweep->series + sweep->series_count; series++) {
        json_t *object = experiment_json(&series->experiment), *points = json_array();
        for (const struct sweep_point *point = series->points;
             point < series->points + sweep->point_count; point++)
            add(points, json_pack("{si so so so so}", "dead", point->dead, "percent_dead",
                                  number(point->percent_dead), "percent_reached",
                                  number(point->percent_reached), "messages",
                                  number(point->messages), "time", number(point->time)));
        merge(object, json_pack("{si so}", "trials", sweep->trials, "points", points));
        add(array, object);
    }
    dump(file, array);
}

const struct medium json_medium = {dump_outcome, dump_comparison, dump_sweep};
