/* Results for the terminal. */
#include "tools/explain/explain.h"

/* A longer row of elements loses its middle. */
enum { MOST_LABELS = 16, LABELS_AT_AN_END = 6 };

static void print_labels(FILE *file, struct labels labels, int size)
{
    for (size_t i = 0; i < labels.count; i++) {
        if (labels.count > MOST_LABELS && i == LABELS_AT_AN_END) {
            i = labels.count - LABELS_AT_AN_END;
            fprintf(file, " [%zu more]", i - LABELS_AT_AN_END);
        }
        fprintf(file, " %s", label_text(labels.at[i], size).text);
    }
    fputs(labels.count ? "\n" : " (nothing)\n", file);
}

static int digits_of_ranks(const struct outcome *outcome)
{
    return snprintf(NULL, 0, "%d", outcome->experiment.ranks - 1);
}

static void print_buffer(FILE *file, const struct outcome *outcome, int rank, const char *verb,
                         struct labels buffer)
{
    fprintf(file, "  rank %*d %s ", digits_of_ranks(outcome), rank, verb);
    print_labels(file, buffer, outcome->experiment.ranks);
}

static void print_buffers(FILE *file, const struct outcome *outcome, const char *heading,
                          struct labels (*buffer_of)(const struct outcome *, int))
{
    fprintf(file, "\n%s\n", heading);
    for (int rank = 0; rank < outcome->experiment.ranks; rank++)
        print_buffer(file, outcome, rank, "has", buffer_of(outcome, rank));
}

static void print_changes(FILE *file, const struct outcome *outcome, int round)
{
    for (int rank = 0; rank < outcome->experiment.ranks; rank++) {
        const struct labels *history = outcome->ranks[rank].history;
        if (memcmp(history[round - 1].at, history[round].at,
                   history->count * sizeof *history->at) != 0)
            print_buffer(file, outcome, rank, "now has", history[round]);
    }
}

static void print_route(FILE *file, const struct outcome *outcome,
                        const struct sent_message *message)
{
    int digits = digits_of_ranks(outcome);
    fprintf(file, "  %*d -> %*d  ", digits, message->from, digits, message->to);
}

static void print_rounds(FILE *file, const struct outcome *outcome)
{
    const struct sent_message *message = outcome->messages, *end = message + outcome->message_count;
    if (outcome->has_contents) {
        fputs("b2 is the second element that rank 2 gives", file);
        fputs(outcome->experiment.shape->reduces ? "; b0-2 combines those of ranks 0 to 2\n" : "\n",
              file);
        print_buffers(file, outcome, "Before", input_of);
    }
    for (int round = 1; round <= outcome->rounds; round++) {
        fprintf(file, "\nRound %d\n", round);
        for (; message < end && message->round == round; message++) {
            print_route(file, outcome, message);
            if (outcome->has_contents)
                print_labels(file, message->contents, outcome->experiment.ranks);
            else
                fprintf(file, " %zu bytes\n", message->bytes);
        }
        if (outcome->has_history)
            print_changes(file, outcome, round);
    }
    if (outcome->has_contents)
        print_buffers(file, outcome, "After", result_of);
}

static void print_corrected(FILE *file, const struct outcome *outcome)
{
    const struct experiment *experiment = &outcome->experiment;
    const char *spread = experiment->plan.spread == CONVENE_SPREAD_GOSSIP ? "gossip" : "tree";
    for (size_t i = 0; i < outcome->message_count; i++) {
        const struct sent_message *message = &outcome->messages[i];
        if (i == 0 || message->departure != message[-1].departure)
            fprintf(file, "\nTime %.10g\n", message->departure);
        print_route(file, outcome, message);
        fprintf(file, " %s%s\n", message->is_correction ? "correction" : spread,
                is_dead(experiment, message->to) ? ", lost" : "");
    }
    fputs("\nAfter\n", file);
    for (int rank = 0; rank < experiment->ranks; rank++) {
        int from = outcome->ranks[rank].report.from;
        fprintf(file, "  rank %*d: %s", digits_of_ranks(outcome), rank, fate_of(outcome, rank));
        if (from >= 0)
            fprintf(file, ", from %d", from);
        fputc('\n', file);
    }
}

static void print_outcome(FILE *file, const struct outcome *outcome)
{
    fprintf(file, "%s\n", title_of(&outcome->experiment, true));
    (outcome->experiment.is_corrected ? print_corrected : print_rounds)(file, outcome);
    fprintf(file, "\n%s\n", summary_of(outcome));
}

static void print_comparison(FILE *file, const struct outcome *outcomes, size_t count)
{
    bool is_corrected = outcomes->experiment.is_corrected;
    fprintf(file, "%s; %s\n\n", title_of(&outcomes->experiment, false),
            network_of(&outcomes->experiment));
    fprintf(file, "%-20s %7s %9s %11s %11s%s\n", "algorithm", "rounds", "messages", "bytes", "time",
            is_corrected ? "   reached" : "");
    for (const struct outcome *each = outcomes; each < outcomes + count; each++) {
        fprintf(file, "%-20s %7d %9zu %11zu %11.8g", each->experiment.name, each->rounds,
                each->message_count, each->bytes, each->time);
        if (is_corrected)
            fprintf(file, "   %d of %d", each->reached, each->live);
        fputc('\n', file);
    }
}

static void print_sweep(FILE *file, const struct sweep *sweep)
{
    for (const struct sweep_series *series = sweep->series;
         series < sweep->series + sweep->series_count; series++) {
        fprintf(file, "%s\n%6s %8s %10s %10s %10s\n", title_of(&series->experiment, true), "dead",
                "% dead", "% reached", "messages", "time");
        for (const struct sweep_point *point = series->points;
             point < series->points + sweep->point_count; point++)
            fprintf(file, "%6d %8.1f %10.2f %10.1f %10.4g\n", point->dead, point->percent_dead,
                    point->percent_reached, point->messages, point->time);
        fputc('\n', file);
    }
    fprintf(file, "Means (trials at each rate: %d); %s\n", sweep->trials,
            network_of(&sweep->series->experiment));
}

const struct medium text_medium = {print_outcome, print_comparison, print_sweep};
