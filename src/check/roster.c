#include "check/roster.h"

enum { MOST_STATES = 16, MOST_DETAILS = 8 };

void roster_add(struct roster *roster, int rank)
{
    struct range *last = &roster->runs[roster->run_count ? roster->run_count - 1 : 0];
    int end = last->first + last->count;
    if (roster->run_count && rank == end - 1)
        return; /* another of its threads */
    roster->count++;
    if (roster->run_count && rank == end)
        last->count++;
    else if (roster->run_count < (int)array_length(roster->runs))
        roster->runs[roster->run_count++] = (struct range){rank, 1};
    else
        roster->unlisted++;
}

void roster_print(FILE *text, const struct roster *roster)
{
    fputs(roster->count == 1 ? "rank " : "ranks ", text);
    for (int i = 0; i < roster->run_count; i++) {
        struct range run = roster->runs[i];
        fprintf(text, i ? ", %d" : "%d", run.first);
        if (run.count > 1)
            fprintf(text, "-%d", run.first + run.count - 1);
    }
    if (roster->unlisted)
        fprintf(text, " and %d more", roster->unlisted);
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool are_alike(const struct rank_entry *a, const struct rank_entry *b, bool by_detail)
{
    return same_text(a->state, b->state) && (!by_detail || same_text(a->detail, b->detail));
}

/* The ranks from `first` on that have its state and, if `by_detail`, its detail. */
static struct roster alike(const struct rank_entry *first, const struct rank_entry *end,
                           bool by_detail)
{
    struct roster roster = {0};
    for (const struct rank_entry *entry = first; entry < end; entry++)
        if (are_alike(entry, first, by_detail))
            roster_add(&roster, entry->rank);
    return roster;
}

/* Drops the texts of the same ranks, so that they are not written again. */
static void strike(struct rank_entry *first, struct rank_entry *end, bool by_detail)
{
    for (struct rank_entry *entry = end - 1; entry >= first; entry--) {
        if (are_alike(entry, first, by_detail)) {
            free(entry->detail);
            entry->detail = NULL;
            if (!by_detail) {
                free(entry->state);
                entry->state = NULL;
            }
        }
    }
}

static void print_state(FILE *text, struct rank_entry *first, struct rank_entry *end)
{
    struct roster all = alike(first, end, false);
    fputs("\n  ", text);
    roster_print(text, &all);
    fprintf(text, ": %s", first->state);
    int details = 0;
    for (struct rank_entry *entry = first; entry < end; entry++) {
        if (!entry->detail || !same_text(entry->state, first->state))
            continue;
        fputs("\n    ", text);
        if (details++ == MOST_DETAILS) {
            fputs("and so on", text);
            break;
        }
        struct roster some = alike(entry, end, true);
        if (some.count < all.count) {
            roster_print(text, &some);
            fputs(": ", text);
        }
        fputs(entry->detail, text);
        strike(entry, end, true);
    }
    strike(first, end, false);
}

void entries_print(FILE *text, struct rank_entry *entries, size_t count)
{
    int states = 0, omitted = 0;
    for (struct rank_entry *entry = entries; entry < entries + count; entry++) {
        if (entry->state && states++ < MOST_STATES)
            print_state(text, entry, entries + count);
        omitted += entry->state != NULL;
        free(entry->state);
        free(entry->detail);
    }
    if (omitted)
        fprintf(text, "\n  and %d more ranks", omitted);
}
