#include "support/ranks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct launch {
    rank_body *body;
    const void *arg;
};

static const char *protocol_name = "default";
static _Thread_local int own_rank = -1, team_size;

void use_protocol(enum protocol protocol)
{
    protocol_name = protocol == CROWDED ? "crowded" : "spacious";
    setenv("CONVENE_CPUS", protocol == CROWDED ? "1" : "4096", 1);
}

static int run_body(convene_comm *comm, void *arg)
{
    const struct launch *launch = arg;
    own_rank = convene_rank(comm);
    team_size = convene_size(comm);
    launch->body(comm, launch->arg);
    return 0;
}

void run_ranks(int ranks, rank_body *body, const void *arg)
{
    for (enum protocol protocol = 0; protocol < PROTOCOLS; protocol++) {
        use_protocol(protocol);
        EXPECT_OK(convene_run(ranks, run_body, &(struct launch){body, arg}));
    }
}

void rank_failed(const char *file, int line, const char *format, ...)
{
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    ck_abort_msg("%s:%d: rank %d of %d, %s: %s", file, line, own_rank, team_size, protocol_name,
                 reason);
    abort();
}

void expect_result(const char *file, int line, int result, int code, const char *phrase)
{
    if (result != code)
        rank_failed(file, line, "expected \"%s\", got \"%s\" (%s)", convene_error_name(code),
                    convene_error_name(result), result ? convene_error_message() : "success");
    if (*phrase && !strstr(convene_error_message(), phrase))
        rank_failed(file, line, "\"%s\" is missing from \"%s\"", phrase, convene_error_message());
}

void *test_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    EXPECT(memory != NULL);
    return memory;
}
