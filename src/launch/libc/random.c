/* rand(), random() and the drand48() family, with the sequences that a process gets. */
#include "launch/process.h"

void random_init(struct process *process)
{
    struct random_state *state = &process->random;
    pthread_mutex_init(&state->lock, NULL);
    state->table = (char *)state->first_table;
    initstate_r(1, state->table, sizeof state->first_table, &state->random);
}

/* glibc lets threads share random(), but not drand48(). */
static struct random_state *lock_state(void)
{
    struct random_state *state = &process_self()->random;
    pthread_mutex_lock(&state->lock);
    return state;
}

static int own_rand(void)
{
    int32_t value;
    struct random_state *state = lock_state();
    random_r(&state->random, &value);
    pthread_mutex_unlock(&state->lock);
    return value;
}

static long own_random(void)
{
    return own_rand();
}

static void own_srandom(unsigned seed)
{
    struct random_state *state = lock_state();
    srandom_r(seed, &state->random);
    pthread_mutex_unlock(&state->lock);
}

/* Gives the table before, or NULL if glibc's `result` says that the new one was refused. */
static char *unlock_with_table(struct random_state *state, char *table, int result)
{
    char *before = result == 0 ? state->table : NULL;
    if (result == 0)
        state->table = table;
    pthread_mutex_unlock(&state->lock);
    return before;
}

static char *own_initstate(unsigned seed, char *table, size_t bytes)
{
    struct random_state *state = lock_state();
    return unlock_with_table(state, table, initstate_r(seed, table, bytes, &state->random));
}

static char *own_setstate(char *table)
{
    struct random_state *state = lock_state();
    return unlock_with_table(state, table, setstate_r(table, &state->random));
}

static struct drand48_data *rand48(void)
{
    return &process_self()->random.rand48;
}

/* A draw from the rank's seed, and its twin that takes the caller's. */
#define DRAWS(type, from_own_seed, from_given_seed)           \
    static type own_##from_own_seed(void)                     \
    {                                                         \
        type value;                                           \
        from_own_seed##_r(rand48(), &value);                  \
        return value;                                         \
    }                                                         \
    static type own_##from_given_seed(unsigned short seed[3]) \
    {                                                         \
        type value;                                           \
        from_given_seed##_r(seed, rand48(), &value);          \
        return value;                                         \
    }

DRAWS(double, drand48, erand48)
DRAWS(long, lrand48, nrand48)
DRAWS(long, mrand48, jrand48)

static void own_srand48(long seed)
{
    srand48_r(seed, rand48());
}

static unsigned short *own_seed48(unsigned short seed[3])
{
    seed48_r(seed, rand48());
    return rand48()->__old_x;
}

static void own_lcong48(unsigned short parameters[7])
{
    lcong48_r(parameters, rand48());
}

const struct replacement random_replacements[] = {
    REPLACE(rand, own_rand),           REPLACE(srand, own_srandom),
    REPLACE(random, own_random),       REPLACE(srandom, own_srandom),
    REPLACE(initstate, own_initstate), REPLACE(setstate, own_setstate),
    REPLACE(drand48, own_drand48),     REPLACE(erand48, own_erand48),
    REPLACE(lrand48, own_lrand48),     REPLACE(nrand48, own_nrand48),
    REPLACE(mrand48, own_mrand48),     REPLACE(jrand48, own_jrand48),
    REPLACE(srand48, own_srand48),     REPLACE(seed48, own_seed48),
    REPLACE(lcong48, own_lcong48),     {0},
};
