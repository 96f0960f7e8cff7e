/* The report of a job in which every rank waits, polls in vain or has finished. */
#include "check/deadlock.h"

#include "check/advice.h"
#include "check/roster.h"
#include "os/text.h"
#include "p2p/mailbox.h"
#include "request/schedule.h"
#include "request/stall.h"

enum { MOST_OPERATIONS = 4, MOST_CYCLE_RANKS = 12 };

static struct sleep *sleep_in(const struct list *link)
{
    return container_of(link, struct sleep, link);
}

/* A rank that has left may still sleep, until the others have left too. */
static bool waits(const struct rank *rank)
{
    return !list_is_empty(&rank->sleeps) && !atomic_load(&rank->left);
}

static struct sleep *doze_of(const struct rank *rank)
{
    return waits(rank) && sleep_in(rank->sleeps.next)->is_doze ? sleep_in(rank->sleeps.next) : NULL;
}

static const struct call *vain_poll(const struct rank *rank)
{
    return doze_of(rank) ? &doze_of(rank)->call : schedule_vain_poll(rank);
}

static struct operation *receive_in(const struct list *link)
{
    return &container_of(link, struct receive, entry.in_order)->operation;
}

static struct operation *first_of(struct operations operations)
{
    struct operation *operation = NULL;
    for (size_t i = 0; i < operations.count && !operation; i++)
        operation = operations.at(operations.set, i);
    return operation;
}

static const struct operation *pending_collective(const struct rank *rank)
{
    list_for_each (link, &rank->comms) {
        const struct list *pending = &container_of(link, struct convene_comm, link)->pending;
        if (!list_is_empty(pending))
            return &container_of(pending->next, struct collective, link)->operation;
    }
    return NULL;
}

/* One that the rank waits for or, if it polls, its oldest receive or collective. May be NULL. */
static const struct operation *chief_operation(const struct rank *rank)
{
    const struct list *receives = &rank->mailbox->receives.in_order;
    if (vain_poll(rank))
        return list_is_empty(receives) ? pending_collective(rank) : receive_in(receives->next);
    return waits(rank) ? first_of(sleep_in(rank->sleeps.next)->operations) : NULL;
}

/* What each rank does */

static void print_operation(FILE *text, const struct operation *operation, struct call call)
{
    if (operation->origin.site != call.site) {
        describe_call(text, operation->origin);
        fputs(", ", text);
    }
    describe_operation(text, operation);
}

static char *detail_of(struct operations operations, struct call call)
{
    struct text text;
    if (!first_of(operations) || !text_open(&text))
        return NULL;
    for (size_t i = 0, printed = 0; i < operations.count && printed <= MOST_OPERATIONS; i++) {
        const struct operation *operation = operations.at(operations.set, i);
        if (!operation)
            continue;
        fputs(printed ? ";\n      or " : "", text.file);
        if (printed++ < MOST_OPERATIONS)
            print_operation(text.file, operation, call);
        else
            fputs("others", text.file);
    }
    return text_close(&text);
}

static struct rank_entry entry_of(const struct rank *rank, const char *doing, struct call call,
                                  struct operations operations)
{
    struct text state;
    if (text_open(&state)) {
        fputs(doing, state.file);
        describe_call(state.file, call);
    }
    return (struct rank_entry){rank->id, text_close(&state), detail_of(operations, call)};
}

static struct operation *chief_at(void *rank, size_t index)
{
    (void)index;
    return (struct operation *)chief_operation(rank);
}

/* Adds one for each sleeping thread, or else one for the rank. Returns how many. */
static size_t add_entries(struct rank *rank, struct rank_entry *entries)
{
    const struct call *poll = vain_poll(rank);
    struct operations chief = {chief_at, rank, .count = 1};
    size_t count = 0;
    if (poll)
        entries[count++] = entry_of(rank, "polling in ", *poll, chief);
    else if (!waits(rank))
        entries[count++] = entry_of(
            rank, atomic_load(&rank->is_dead) ? "dead, since " : "finished, having reached ",
            rank->job->world->comms[rank->id].departure, chief);
    else
        list_for_each (link, &rank->sleeps)
            entries[count++] =
                entry_of(rank, "waiting in ", sleep_in(link)->call, sleep_in(link)->operations);
    return count;
}

static void print_ranks(FILE *text, struct job *job)
{
    size_t room = (size_t)job->size, count = 0;
    for (int id = 0; id < job->size; id++)
        list_for_each (link, &job->ranks[id].sleeps)
            room++;
    struct rank_entry *entries = malloc(room * sizeof *entries);
    if (!entries)
        return;
    for (int id = 0; id < job->size; id++)
        if (!job->ranks[id].is_remote)
            count += add_entries(&job->ranks[id], entries + count);
    entries_print(text, entries, count);
    free(entries);
}

/* Who waits for whom */

static int needed_by(const struct job *job, int id)
{
    const struct operation *operation = chief_operation(&job->ranks[id]);
    return operation ? operation_needs(operation) : -1;
}

/* A rank on a cycle, or -1. Each walk marks its ranks with where it started, plus one. */
static int find_cycle(const struct job *job)
{
    int *marks = calloc((size_t)job->size, sizeof *marks), found = -1;
    for (int start = 0; marks && start < job->size && found < 0; start++) {
        int id = start;
        for (; id >= 0 && !marks[id]; id = needed_by(job, id))
            marks[id] = start + 1;
        if (id >= 0 && marks[id] == start + 1)
            found = id;
    }
    free(marks);
    return found;
}

static struct knot print_cycle(FILE *text, const struct job *job, int first)
{
    struct knot knot = {0};
    int id = first, length = 0;
    fprintf(text, "\n  cycle, each waiting for the next: rank %d", first);
    do {
        knot_add(&knot, chief_operation(&job->ranks[id]));
        id = needed_by(job, id);
        if (++length < MOST_CYCLE_RANKS || id == first)
            fprintf(text, " -> %d", id);
        else if (length == MOST_CYCLE_RANKS)
            fputs(" -> ...", text);
    } while (id != first);
    return knot;
}

static void print_advice(FILE *text, const struct job *job)
{
    int on_cycle = find_cycle(job);
    struct knot knot = on_cycle >= 0 ? print_cycle(text, job, on_cycle) : (struct knot){0};
    if (team_has_dead(job->world)) {
        fputs(
            "\n  likely fix: a rank that gives up on a communicator after a death must revoke it, "
            "to release those that wait for it there.",
            text);
        return;
    }
    for (int id = 0; id < job->size; id++) {
        const struct operation *operation = chief_operation(&job->ranks[id]);
        if (operation && advise_on_near_miss(text, operation))
            return;
        if (operation && on_cycle < 0)
            knot_add(&knot, operation);
        if (on_cycle < 0 && !knot.fix && waits(&job->ranks[id]))
            knot.fix = sleep_in(job->ranks[id].sleeps.next)->operations.fix;
    }
    advise_on_knot(text, knot, on_cycle >= 0);
}

/* The verdict */

static char *write_report(struct job *job, bool any_polls)
{
    struct text text;
    if (text_open(&text)) {
        fputs(any_polls ? "stuck: ranks keep polling for what no rank is going to do"
                        : "deadlock: every rank is waiting or has finished",
              text.file);
        print_ranks(text.file, job);
        if (job->bridge)
            fputs("\n  the other ranks are in other processes, which have their own reports",
                  text.file);
        else
            print_advice(text.file, job);
    }
    return text_close(&text);
}

static void fail_sleep(struct sleep *sleep)
{
    struct operation *operation = first_of(sleep->operations);
    sleep->is_hopeless = true;
    /* Interrupting a team once for each member would take quadratic time. */
    if (operation && (operation->kind->type != OPERATION_COLLECTIVE ||
                      operation->comm->team->closure.error != CONVENE_ERR_DEADLOCK))
        operation_abandon(operation, CONVENE_ERR_DEADLOCK);
}

/* Says whether any rank that dozes had not been warned yet; see request/spin.h. */
static bool warn_dozers(struct job *job)
{
    bool is_news = false;
    for (int id = 0; id < job->size; id++) {
        struct sleep *doze = doze_of(&job->ranks[id]);
        if (doze && !doze->is_warned)
            is_news = doze->is_warned = true;
    }
    return is_news;
}

void deadlock_resolve(struct job *job)
{
    bool any_waits = false, any_polls = false;
    for (int id = 0; id < job->size; id++) {
        any_waits |= waits(&job->ranks[id]);
        any_polls |= vain_poll(&job->ranks[id]) != NULL;
    }
    if ((!any_waits && !any_polls) || warn_dozers(job))
        return;
    char *own_message = error_take();
    error_restore(CONVENE_ERR_DEADLOCK, write_report(job, any_polls));
    for (int id = 0; id < job->size; id++)
        if (waits(&job->ranks[id]))
            list_for_each (link, &job->ranks[id].sleeps)
                fail_sleep(sleep_in(link));
    if (!job->end || !job->has_verdict) { /* an MPI job is already ending for the first */
        free(job->verdict);
        job->verdict = error_take();
    }
    job->has_verdict = true;
    error_restore(CONVENE_OK, own_message);
    team_wake(job->world);
}
