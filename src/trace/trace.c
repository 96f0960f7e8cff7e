#include "trace/trace.h"

#include <strings.h>
#include <unistd.h>

#include "config.h"
#include "os/replace.h"
#include "trace/json.h"
#include "trace/rescue.h"
#include "trace/story.h"

struct trace {
    struct instrument instrument; /* only so that the job destroys it */
    struct job *job;
    pid_t process; /* the child of a fork writes nothing */
    char *trace_path, *traffic_path;
    struct timeline *timeline; /* NULL without a trace_path */
    struct traffic *traffic;

    pthread_mutex_t lock; /* guards the two below */
    struct mishap mishap;
    bool is_written;
};

enum trace_format trace_format_of(const char *path)
{
    const char *suffix = strrchr(path, '.');
    if (suffix && (strcasecmp(suffix, ".html") == 0 || strcasecmp(suffix, ".htm") == 0))
        return TRACE_PAGE;
    return suffix && strcasecmp(suffix, ".json") == 0 ? TRACE_PERFETTO : TRACE_UNKNOWN;
}

#ifdef HAVE_JANSSON

static int load_writer(void)
{
    return json_writer_load();
}

static int write_story(const struct trace *trace, enum trace_format format)
{
    struct story story = {
        .timeline = trace->timeline, .traffic = trace->traffic, .mishap = trace->mishap};
    int error = story_tell(&story);
    if (!error)
        error = replace_file(trace->trace_path, format == TRACE_PAGE ? page_print : perfetto_print,
                             &story);
    story_free(&story);
    return error;
}

#else

static int load_writer(void)
{
    return fail(CONVENE_ERR_FILE, "this convene cannot write traces: it was built without Jansson");
}

#define write_story(trace, format) load_writer()

#endif

static void destroy(struct instrument *self)
{
    struct trace *trace = container_of(self, struct trace, instrument);
    rescue_unwatch(trace->job);
    pthread_mutex_destroy(&trace->lock);
    free(trace->mishap.report);
    free(trace->trace_path);
    free(trace->traffic_path);
    free(trace);
}

static int prepare_timeline(struct job *job, struct trace *trace)
{
    const char *name = job->options.trace;
    if (trace_format_of(name) == TRACE_UNKNOWN)
        return fail(CONVENE_ERR_ARGUMENT, "the trace \"%s\" must end in .html or .json", name);
    int error = load_writer();
    if (!error)
        error = replace_prepare(name, &trace->trace_path);
    if (!error && trace->traffic_path && strcmp(trace->trace_path, trace->traffic_path) == 0)
        return fail(CONVENE_ERR_ARGUMENT, "the trace and the traffic cannot both go to %s", name);
    return error ? error : timeline_attach(job, &trace->timeline);
}

int trace_attach(struct job *job)
{
    bool wants_trace = *job->options.trace, wants_traffic = *job->options.traffic;
    if (!wants_trace && !wants_traffic)
        return CONVENE_OK;
    if (job->size > MOST_TRACED_RANKS)
        return fail(CONVENE_ERR_ARGUMENT, "a trace or traffic file holds at most %d ranks, not %d",
                    MOST_TRACED_RANKS, job->size);
    struct trace *trace = job->trace = calloc(1, sizeof *trace);
    if (!trace)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for a trace");
    trace->instrument.destroy = destroy;
    trace->job = job;
    trace->process = getpid();
    pthread_mutex_init(&trace->lock, NULL);
    instrument_attach(job, &trace->instrument);

    int error = wants_traffic ? replace_prepare(job->options.traffic, &trace->traffic_path) : 0;
    if (!error)
        error = traffic_attach(job, wants_traffic, &trace->traffic);
    if (!error && wants_trace)
        error = prepare_timeline(job, trace);
    return error ? error : rescue_watch(job);
}

static struct trace *lock_trace(const struct job *job)
{
    struct trace *trace = job->trace;
    if (!trace || trace->process != getpid())
        return NULL;
    pthread_mutex_lock(&trace->lock);
    return trace;
}

/* A deadlock is the cause of whatever fails after it, and no one rank's fault. */
static void note_failure(struct job *job, struct trace *trace, int rank, const char *report)
{
    if (!trace->timeline || trace->mishap.report)
        return;
    pthread_mutex_lock(&job->freezer);
    if (job->verdict) {
        report = job->verdict;
        rank = -1;
    }
    if (report)
        trace->mishap = (struct mishap){strdup(report), rank, timeline_now(trace->timeline)};
    pthread_mutex_unlock(&job->freezer);
}

void trace_note_failure(struct job *job, int rank, const char *report)
{
    struct trace *trace = lock_trace(job);
    if (trace) {
        note_failure(job, trace, rank, report);
        pthread_mutex_unlock(&trace->lock);
    }
}

void trace_note_last_moment(struct job *job, int rank, const char *report)
{
    struct trace *trace = lock_trace(job);
    if (trace) {
        if (trace->timeline)
            timeline_close(trace->timeline);
        note_failure(job, trace, rank, report);
        pthread_mutex_unlock(&trace->lock);
    }
}

/* One file's failure does not lose the other. */
static int write_files(struct job *job, struct trace *trace)
{
    note_failure(job, trace, -1, NULL);
    if (trace->timeline)
        timeline_close(trace->timeline);
    int graph_error =
        trace->traffic_path ? replace_file(trace->traffic_path, graph_print, trace->traffic) : 0;
    int error = trace->timeline ? write_story(trace, trace_format_of(job->options.trace)) : 0;
    return error ? error : graph_error;
}

/* Or 0. A thread looks only for its own store. Unlike a thread-local, it is safe in a handler. */
static _Atomic pthread_t writer;

bool trace_is_written_here(void)
{
    return pthread_equal(writer, pthread_self());
}

int trace_write(struct job *job)
{
    struct trace *trace = lock_trace(job);
    if (!trace)
        return CONVENE_OK;
    writer = pthread_self();
    int error = trace->is_written ? CONVENE_OK : write_files(job, trace);
    trace->is_written = true;
    pthread_mutex_unlock(&trace->lock);
    writer = 0;
    return error;
}

int trace_conclude(struct job *job, int status)
{
    if (!status || !job->trace)
        return status ? status : trace_write(job);
    trace_note_failure(job, -1, convene_error_message());
    char *cause = error_take();
    if (trace_write(job) == CONVENE_OK || !cause)
        return error_restore(status, cause);
    convene_set_error(status, "%s\n%s", cause, convene_error_message());
    free(cause);
    return status;
}

int trace_write_early(struct job *job, const pthread_t *culprit, const char *cause)
{
    struct trace *trace = lock_trace(job);
    if (!trace)
        return CONVENE_OK;
    if (!cause && !flag_reached(&job->ranks_left, (uint64_t)job->size))
        cause = "a call of exit";
    if (trace->timeline && cause) {
        char report[256];
        snprintf(report, sizeof report, "the run was ended by %s", cause);
        timeline_close(trace->timeline);
        note_failure(job, trace, culprit ? timeline_rank_of(trace->timeline, *culprit) : -1,
                     report);
    }
    pthread_mutex_unlock(&trace->lock);
    return trace_write(job);
}
