#include "job/kill.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "os/leaks.h"
#include "request/schedule.h"
#include "team/faults.h"
#include "team/instrument.h"

struct executioner {
    struct instrument instrument;
    struct fate fates[];
};

/* Reading the list */

struct kill {
    int64_t rank, call;
};

static const char blanks[] = " \t\r\n";

static bool read_number(const char **text, int64_t *number)
{
    const char *start = *text + strspn(*text, blanks);
    char *end;
    errno = 0;
    *number = strtoll(start, &end, 10);
    *text = end + strspn(end, blanks);
    return isdigit((unsigned char)*start) && !errno;
}

/* Moves past one RANK@CALL, and what separates it from the next. */
static bool read_kill(const char **text, struct kill *kill)
{
    if (!read_number(text, &kill->rank) || **text != '@')
        return false;
    ++*text;
    if (!read_number(text, &kill->call))
        return false;
    *text += strspn(*text, ", \t\r\n");
    return true;
}

bool kills_are_well_formed(const char *text)
{
    while (read_kill(&text, &(struct kill){0}))
        if (!*text)
            return true;
    return false;
}

/* Counting calls */

/* Of public calls. Those that an algorithm or a callback makes are part of the outermost. */
static _Thread_local int depth;

static void call_begins(struct instrument *self, struct rank *rank)
{
    struct fate *fate = &((struct executioner *)self)->fates[rank->id];
    if (depth++ == 0 && fate->calls < fate->fatal_call && !atomic_load(&rank->left) &&
        call_communicates(rank->call.name) && ++fate->calls == fate->fatal_call)
        rank->job->die(rank);
}

static void call_ends(struct instrument *self, struct rank *rank)
{
    (void)self, (void)rank;
    depth--;
}

static void destroy(struct instrument *self)
{
    free(self);
}

struct fate rank_fate(const struct rank *rank)
{
    const struct executioner *executioner = rank->job->executioner;
    return executioner ? executioner->fates[rank->id] : (struct fate){0, -1};
}

/* Applying the options */

/* Of several deaths, the earliest counts. */
static int sentence(struct job *job, struct kill kill)
{
    if (kill.rank >= job->size)
        return fail(CONVENE_ERR_ARGUMENT,
                    "the option kill names rank %" PRId64 ", but the ranks are 0 to %d", kill.rank,
                    job->size - 1);
    struct fate *fate = &job->executioner->fates[kill.rank];
    if (fate->fatal_call < 0 || kill.call < fate->fatal_call)
        fate->fatal_call = kill.call;
    if (kill.call == 0) {
        atomic_store(&job->ranks[kill.rank].is_dead, true);
        comm_depart(&job->world->comms[kill.rank]);
    }
    return CONVENE_OK;
}

int kills_attach(struct job *job)
{
    char list[sizeof job->options.kill + 1] = "";
    memcpy(list, job->options.kill, sizeof job->options.kill);
    const bool *dead = job->options.dead;
    if (!*list && !dead)
        return CONVENE_OK;
    if (*list && !kills_are_well_formed(list))
        return fail(CONVENE_ERR_ARGUMENT, "the option kill is \"%s\", not a list of RANK@CALL",
                    list);
    struct executioner *executioner = job->executioner =
        malloc(sizeof *executioner + (size_t)job->size * sizeof *executioner->fates);
    if (!executioner)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for the option kill");
    executioner->instrument =
        (struct instrument){.call_begins = call_begins, .call_ends = call_ends, .destroy = destroy};
    instrument_attach(job, &executioner->instrument);

    for (int id = 0; id < job->size; id++) {
        executioner->fates[id] = (struct fate){0, -1};
        if (dead && dead[id])
            sentence(job, (struct kill){id, 0});
    }
    int error = CONVENE_OK;
    struct kill kill;
    for (const char *text = list; !error && read_kill(&text, &kill);)
        error = sentence(job, kill);
    return error;
}

/* Dying */

void rank_die_before_start(struct rank *rank)
{
    rank_enter(rank, (struct call){"the start", NULL});
    rank->job->die(rank);
    rank_exit(rank);
}

void rank_bury(struct rank *rank)
{
    if (rank->job->schedule)
        schedule_leave(rank);
    /* Partner: rank_linger(), perhaps on another of its threads. */
    atomic_store(&rank->is_buried, true);
    rank_wake(rank);
}

void rank_linger(struct rank *rank)
{
    struct job *job = rank->job;
    leaks_forgive_stack();
    for (;;) {
        uint32_t ticket = bell_arm(rank->sleeper, &(bool){0});
        if (atomic_load(&rank->is_buried) && flag_reached(&job->ranks_left, (uint64_t)job->size))
            return;
        bell_sleep(rank->sleeper, ticket);
    }
}
