/* The phrases that the terminal and the pictures share. */
#include <stdarg.h>

#include "tools/explain/explain.h"

enum { PHRASE_BYTES = 320 };

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* Appends to a string that has room for PHRASE_BYTES. */
static PRINTF_LIKE(2, 3) void append(char *phrase, const char *format, ...)
{
    size_t length = strlen(phrase);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase + length, PHRASE_BYTES - length, format, arguments);
    va_end(arguments);
}

const char *title_of(const struct experiment *experiment, bool with_algorithm)
{
    static char title[PHRASE_BYTES];
    snprintf(title, sizeof title, "%s", collective_name(experiment->shape->kind));
    if (with_algorithm)
        append(title, "=%s", experiment->name);
    append(title, " on %d rank%s", experiment->ranks, plural((size_t)experiment->ranks));
    if (experiment->shape->has_root)
        append(title, ", root %d", experiment->root);
    if (experiment->shape->kind != COLL_BARRIER)
        append(title, ", count %zu", experiment->count);
    if (experiment->is_corrected)
        append(title, ", correction %s", correction_of(experiment));
    return title;
}

const char *network_of(const struct experiment *experiment)
{
    static char words[PHRASE_BYTES];
    convene_logp network = experiment->network;
    snprintf(words, sizeof words, "L=%g, o=%g, g=%g", network.latency, network.overhead,
             network.gap);
    if (network.per_byte > 0)
        append(words, ", G=%g", network.per_byte);
    return words;
}

const char *summary_of(const struct outcome *outcome)
{
    static char summary[PHRASE_BYTES];
    *summary = 0;
    append(summary, "%d round%s, %zu message%s, %zu bytes, time %.10g (%s)", outcome->rounds,
           plural((size_t)outcome->rounds), outcome->message_count, plural(outcome->message_count),
           outcome->bytes, outcome->time, network_of(&outcome->experiment));
    if (outcome->experiment.is_corrected)
        append(summary, "; %d of %d live ranks reached", outcome->reached, outcome->live);
    return summary;
}

const char *correction_of(const struct experiment *experiment)
{
    static char words[PHRASE_BYTES];
    if (experiment->plan.correction != CONVENE_CORRECTION_OPPORTUNISTIC)
        return experiment->plan.correction == CONVENE_CORRECTION_CHECKED ? "checked" : "none";
    snprintf(words, sizeof words, "opportunistic:%d", experiment->plan.neighbours);
    return words;
}

const char *fate_of(const struct outcome *outcome, int rank)
{
    if (is_dead(&outcome->experiment, rank))
        return "dead";
    switch (outcome->ranks[rank].report.reached) {
    case CONVENE_REACHED_AS_ROOT:
        return "root";
    case CONVENE_REACHED_BY_SPREAD:
        return outcome->experiment.plan.spread == CONVENE_SPREAD_GOSSIP ? "gossip" : "tree";
    case CONVENE_REACHED_BY_CORRECTION:
        return "correction";
    default:
        return "missed";
    }
}
