#include "job/trials.h"

#include <inttypes.h>
#include <stdio.h>

#include "job/kill.h"
#include "job/options.h"

int trials_begin(struct trials *trials, int ranks, const convene_options *options)
{
    *trials = (struct trials){.ranks = ranks};
    convene_options *own = &trials->options;
    int error = options_resolve(options, own);
    if (error || !own->kill_each)
        return error;
    if (!own->explore)
        own->explore = 1;
    trials->given_kills = strnlen(own->kill, sizeof own->kill);
    if (trials->given_kills + sizeof ",1048576@9223372036854775807" > sizeof own->kill)
        return fail(CONVENE_ERR_ARGUMENT, "the option kill is too long to go with kill-each");
    return CONVENE_OK;
}

static bool next_seed(struct trials *trials)
{
    convene_options *options = &trials->options;
    if (trials->seeds == (options->explore ? options->explore : 1))
        return false;
    if (options->explore && (trials->seeds > 0 || !options->seeded))
        options->seed++;
    options->seeded |= options->explore > 0;
    trials->seeds++;
    return true;
}

bool trials_next(struct trials *trials)
{
    if (!trials->options.kill_each)
        return next_seed(trials);
    if (trials->victim_died) {
        trials->deaths++;
        trials->fatal_call++;
    } else {
        trials->fatal_call = 1;
        if (trials->seeds == 0 || ++trials->victim >= trials->ranks) {
            trials->victim = 0;
            if (!next_seed(trials))
                return false;
        }
    }
    trials->victim_died = false;
    size_t given = trials->given_kills;
    snprintf(trials->options.kill + given, sizeof trials->options.kill - given, "%s%d@%" PRId64,
             given ? "," : "", trials->victim, trials->fatal_call);
    return true;
}

void trials_note(struct trials *trials, const struct job *job)
{
    if (trials->options.kill_each)
        trials->victim_died = rank_fate(&job->ranks[trials->victim]).calls == trials->fatal_call;
}

const char *trials_replay(const struct trials *trials, char text[static REPLAY_BYTES])
{
    const convene_options *options = &trials->options;
    snprintf(text, REPLAY_BYTES, "CONVENE_SEED=%" PRIu64 "%s%s", options->seed,
             options->kill_each ? " CONVENE_KILL=" : "", options->kill_each ? options->kill : "");
    return text;
}
