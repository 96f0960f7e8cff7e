#include "launch/whereabouts.h"

#include <unwind.h>

#include "check/roster.h"
#include "launch/process.h"
#include "launch/report.h"
#include "mpi/rank.h"
#include "os/source.h"
#include "os/standby.h"
#include "os/text.h"

/* In seconds. An abort may well come from malloc(), which then keeps the heap locked. */
enum { PATIENCE = 10, PATIENCE_AFTER_ABORT = 1 };

static struct standby reporter;

struct scene {
    const struct fatal_signal *fatal;
    const struct process *process; /* of the thread that got the signal; may be NULL */
    const void *site;              /* of a crash: the innermost in the rank's own code, or NULL */
};

/* The rank may be running, and its fast path cannot afford to publish this. At worst the name is of
 * one call and the site of the next. */
__attribute__((no_sanitize("thread"), noinline)) static struct call
latest_call(const struct process *process)
{
    const volatile struct call *call = &process->mpi->core->call;
    return (struct call){call->name, call->site};
}

static void describe_crash(FILE *text, struct scene scene)
{
    struct call call = latest_call(scene.process);
    const char *source = source_of(scene.site);
    if (scene.site == call.site)
        fprintf(text,
                "  in %s%s\n  likely fix: check the buffers and counts on every rank. A call also "
                "reads and writes those of its partners.\n",
                call.name, source);
    else if (*source)
        fprintf(text, " %s\n", source);
}

static void describe_ranks(FILE *text, struct scene scene)
{
    fprintf(text, "convene: the job was ended by %s", scene.fatal->cause);
    struct rank_entry *entries = calloc((size_t)process_count, sizeof *entries);
    for (int rank = 0; entries && rank < process_count; rank++) {
        struct call call = latest_call(&processes[rank]);
        char *state;
        if (asprintf(&state, "in or after %s%s", call.name, source_of(call.site)) >= 0)
            entries[rank] = (struct rank_entry){rank, state, NULL};
    }
    if (entries)
        entries_print(text, entries, (size_t)process_count);
    fputc('\n', text);
    free(entries);
}

static void describe(const void *details)
{
    struct scene scene = *(const struct scene *)details;
    struct text text;
    if (text_open(&text))
        (scene.fatal->is_crash ? describe_crash : describe_ranks)(text.file, scene);
    char *lines = text_close(&text);
    if (lines)
        report_lines(lines);
    free(lines);
}

/* It goes no further than it must: beyond that frame the stack may be overwritten. */
static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *arg)
{
    struct scene *scene = arg;
    int was_interrupted;
    uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    if (!image_has_address(scene->process->image, address))
        return _URC_NO_REASON;
    scene->site = (const void *)(address + (was_interrupted != 0)); /* a site lies just past */
    return _URC_END_OF_STACK;
}

void whereabouts_report(const struct fatal_signal *fatal)
{
    struct scene scene = {fatal, this_process, NULL};
    if (fatal->is_crash && scene.process)
        _Unwind_Backtrace(look_at_frame, &scene);
    if (!fatal->is_crash || scene.site)
        standby_call(&reporter, &scene, fatal->number == SIGABRT ? PATIENCE_AFTER_ABORT : PATIENCE);
}

/* A job runs as well without the thread. */
void whereabouts_watch(void)
{
    standby_start(&reporter, describe);
}

void whereabouts_unwatch(void)
{
    standby_dismiss(&reporter);
}
