/* Lines of NAME=VALUE. A value means the same in a variable, a bad one changes nothing, and a job
 * with the good ones is refused or gives the right sum. */
#include <convene.h>
#include <ctype.h>

#include "fuzz.h"

static void try_as_variable(const char *name, const char *value)
{
    convene_options set = {0}, read;
    if (convene_options_set(&set, name, value) != CONVENE_OK || !value[strspn(value, " \t\r")])
        return;
    char variable[64] = "CONVENE_", *end = variable + strlen(variable);
    while (*name)
        *end++ = (char)toupper(*name++);
    setenv(variable, value, true);
    int error = convene_options_init(&read);
    assert(!error && read.strict == set.strict && read.seed == set.seed &&
           read.explore == set.explore && strcmp(read.algorithm, set.algorithm) == 0);
    unsetenv(variable);
}

static int add_up(convene_comm *comm, void *arg)
{
    (void)arg;
    int sum, error = convene_allreduce_value(comm, convene_rank(comm), &sum, CONVENE_SUM);
    if (!error)
        error = convene_bcast(comm, &sum, 1, CONVENE_INT32, 1);
    assert(error || sum == 3);
    return error;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    convene_options options = {0}, before;
    for (char *rest = text, *value; (value = strsep(&rest, "\n"));) {
        const char *name = strsep(&value, "=");
        if (!value)
            continue;
        memcpy(&before, &options, sizeof options);
        if (convene_options_set(&options, name, value) != CONVENE_OK) // NOLINTNEXTLINE: a byte copy
            assert(memcmp(&before, &options, sizeof options) == 0);
        try_as_variable(name, value);
    }
    free(text);
    options.explore %= 3;
    *options.trace = *options.traffic = '\0'; /* which would write files */
    if (*options.algorithm || options.logp.latency > 0) {
        int error = convene_run_with(3, &options, add_up, NULL);
        assert(error == CONVENE_OK || error == CONVENE_ERR_ARGUMENT);
    }
    return 0;
}
