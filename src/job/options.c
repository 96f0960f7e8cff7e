/* Options from text. A new option is a field of convene_options and a row of the table here. */
#include "job/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "job/kill.h"
#include "os/error.h"
#include "p2p/logp.h"
#include "trace/trace.h"

/* Blanks around a value, such as the CR of a file of variables, are not part of it. */
static const char blanks[] = " \t\r\n";

static bool is_blank(const char *text)
{
    return !text[strspn(text, blanks)];
}

static bool read_switch(const char *text, bool *value)
{
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true"};
    size_t length = strcspn(text, blanks);
    for (size_t i = 0; i < array_length(words); i++)
        if (strlen(words[i]) == length && strncasecmp(text, words[i], length) == 0) {
            *value = i % 2;
            return is_blank(text + length);
        }
    return false;
}

static bool read_number(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !errno && is_blank(end);
}

static bool read_strict(const char *text, convene_options *options)
{
    return read_switch(text, &options->strict);
}

static bool read_seed(const char *text, convene_options *options)
{
    options->seeded = true;
    return read_number(text, &options->seed);
}

static bool read_explore(const char *text, convene_options *options)
{
    return read_number(text, &options->explore);
}

static bool append(const char *text, char *list, size_t size)
{
    size_t used = strnlen(list, size), room = size - used;
    return (size_t)snprintf(list + used, room, "%s%s", used ? "," : "", text) < room;
}

static bool read_kill(const char *text, convene_options *options)
{
    return kills_are_well_formed(text) && append(text, options->kill, sizeof options->kill);
}

static bool read_kill_each(const char *text, convene_options *options)
{
    return read_switch(text, &options->kill_each);
}

/* The names are looked up when a job starts, by which time a user's own may be registered. */
static bool read_algorithm(const char *text, convene_options *options)
{
    return append(text, options->algorithm, sizeof options->algorithm);
}

static bool read_logp(const char *text, convene_options *options)
{
    double costs[4] = {0};
    size_t count = 0;
    char *end;
    do {
        costs[count++] = strtod(text, &end);
        if (end == text)
            return false;
        text = end + strspn(end, blanks);
    } while (count < array_length(costs) && *text == ',' && *++text);
    options->seeded = true;
    options->logp = (convene_logp){costs[0], costs[1], costs[2], costs[3]};
    return count >= 3 && is_blank(end) && logp_check(&options->logp) == CONVENE_OK;
}

static bool read_path(const char *text, char *path, size_t room)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(blanks, text[length - 1]))
        length--;
    return length > 0 && (size_t)snprintf(path, room, "%.*s", (int)length, text) < room;
}

static bool read_trace(const char *text, convene_options *options)
{
    return read_path(text, options->trace, sizeof options->trace) &&
           trace_format_of(options->trace) != TRACE_UNKNOWN;
}

static bool read_traffic(const char *text, convene_options *options)
{
    return read_path(text, options->traffic, sizeof options->traffic);
}

static const struct option {
    const char *name, *variable;
    bool (*read)(const char *text, convene_options *options);
    const char *expected;
} table[] = {
    {"strict", "CONVENE_STRICT", read_strict, "1 or 0"},
    {"seed", "CONVENE_SEED", read_seed, "a whole number from 0 to 2^64 - 1"},
    {"explore", "CONVENE_EXPLORE", read_explore, "how many schedules to try"},
    {"kill", "CONVENE_KILL", read_kill,
     "a list of RANK@CALL, such as 1@3,2@5, under 512 characters in all"},
    {"kill-each", "CONVENE_KILL_EACH", read_kill_each, "1 or 0"},
    {"algorithm", "CONVENE_ALGORITHM", read_algorithm,
     "a list of COLLECTIVE=NAME, under 512 characters in all"},
    {"logp", "CONVENE_LOGP", read_logp,
     "L,o,g or L,o,g,G: numbers that are not negative, with L or o above 0"},
    {"trace", "CONVENE_TRACE", read_trace,
     "a file name that ends in .html or .json, under 1024 characters"},
    {"traffic", "CONVENE_TRAFFIC", read_traffic, "a file name, under 1024 characters"},
};

/* A bad value changes nothing. `source` is what the user calls the option. */
static int set(const struct option *option, const char *source, const char *value,
               convene_options *options)
{
    convene_options changed = *options;
    if (!option->read(value + strspn(value, blanks), &changed))
        return fail(CONVENE_ERR_ARGUMENT, "%s is \"%s\", but must be %s", source, value,
                    option->expected);
    *options = changed;
    return CONVENE_OK;
}

int convene_options_init(convene_options *options)
{
    if (!options)
        return fail(CONVENE_ERR_ARGUMENT, "%s: the options are NULL", __func__);
    *options = (convene_options){0};
    int error = CONVENE_OK;
    for (size_t i = 0; i < array_length(table) && !error; i++) {
        const char *value = getenv(table[i].variable);
        if (value && !is_blank(value))
            error = set(&table[i], table[i].variable, value, options);
    }
    return error;
}

const char *options_first_set(void)
{
    static const convene_options none;
    for (size_t i = 0; i < array_length(table); i++) {
        const char *value = getenv(table[i].variable);
        convene_options options;
        memset(&options, 0, sizeof options);
        if (value && !is_blank(value))
            table[i].read(value + strspn(value, blanks), &options);
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding is zeros in both
        if (memcmp(&options, &none, sizeof options) != 0)
            return table[i].variable;
    }
    return NULL;
}

int convene_options_set(convene_options *options, const char *name, const char *value)
{
    if (!options || !name || !value)
        return fail(CONVENE_ERR_ARGUMENT, "%s: an argument is NULL", __func__);
    for (size_t i = 0; i < array_length(table); i++)
        if (strcasecmp(name, table[i].name) == 0)
            return set(&table[i], table[i].name, value, options);
    return fail(CONVENE_ERR_ARGUMENT, "there is no option \"%s\"", name);
}

int options_resolve(const convene_options *given, convene_options *options)
{
    if (!given)
        return convene_options_init(options);
    *options = *given;
    options->seeded |= options->seed != 0 || logp_is_set(&options->logp);
    return CONVENE_OK;
}
