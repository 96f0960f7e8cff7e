/* A trace in the Trace Event Format, which Perfetto opens. A rank is a process there, and each of
 * its strands a thread. */
#include "trace/json.h"
#include "trace/story.h"

struct output {
    struct json_writer json;
    const struct story *story;
    double nanoseconds; /* that stand for one unit of the story's time */
};

/* Perfetto counts whole nanoseconds in 64 bits. So a unit of virtual time becomes a microsecond
 * times that power of 1,000 at which a message takes from one microsecond to a thousand. */
static double nanoseconds_per_unit(const struct job *job)
{
    if (!job->clock)
        return 1;
    double hop = job->options.logp.latency + 2 * job->options.logp.overhead, nanoseconds = 1e3;
    while (hop * nanoseconds < 1e3 && nanoseconds < 1e300)
        nanoseconds *= 1e3;
    while (hop * nanoseconds >= 1e6)
        nanoseconds /= 1e3;
    return nanoseconds;
}

/* In microseconds. Rounding here keeps slices nested; Perfetto would round starts and lengths. */
static double stamp(const struct output *output, double time)
{
    const double latest = 0x1p62;
    double nanoseconds = time * output->nanoseconds + 0.5;
    return (double)(int64_t)(nanoseconds < latest ? nanoseconds : latest) / 1e3;
}

/* Perfetto keeps 0 for the idle process, and wants threads' numbers unique among all. */
static int process_of(int rank)
{
    return rank + 1;
}

static int thread_of(const struct output *output, int rank, int strand)
{
    return strand * output->story->job->size + process_of(rank);
}

static void write_mark(struct output *output, const char *name, int rank, double time, void *text)
{
    int process = process_of(rank < 0 ? 0 : rank);
    json_write(&output->json, NULL, "{ss ss ss si si sf s{so}}", "ph", "i", "name", name, "s",
               rank < 0 ? "g" : "t", "pid", process, "tid", process, "ts", stamp(output, time),
               "args", "report", text);
}

static void write_rank(struct output *output, int id)
{
    const struct track *track = &output->story->timeline->tracks[id];
    char text[128];
    snprintf(text, sizeof text, "rank %d", id);
    json_write(&output->json, NULL, "{ss ss si s{ss}}", "ph", "M", "name", "process_name", "pid",
               process_of(id), "args", "name", text);
    if (!track_dropped_calls(track) && !track->dropped_messages)
        return;
    snprintf(text, sizeof text, "%llu calls, and %llu sends and receives",
             (unsigned long long)track_dropped_calls(track),
             (unsigned long long)track->dropped_messages);
    double time = track->first.count ? track_call(track, track->first.count)->begin : 0;
    write_mark(output, "events were dropped from here on", id, time, json_text(text, ""));
}

static void write_span(struct output *output, const struct span *span)
{
    const struct traced_call *call = span->call;
    int process = process_of(span->rank), thread = thread_of(output, span->rank, call->strand);
    double begin = stamp(output, call->begin);
    json_write(&output->json, NULL, "{ss ss si si sf sf s{so ss sI so* sI}}", "ph", "X", "name",
               span->place->name, "pid", process, "tid", thread, "ts", begin, "dur",
               stamp(output, span->end) - begin, "args", "call",
               json_text(span->place->name, span->place->source), "outcome", span_outcome(span),
               "times", (long long)call->repeats + 1, "communicator",
               span->comm ? json_text(span->comm->name, span->comm->source) : NULL, "bytes",
               (long long)call->bytes);
    if (span->awaited < 0)
        return;
    char name[64];
    snprintf(name, sizeof name, "waiting for rank %d", span->awaited);
    json_write(&output->json, NULL, "{ss ss si si sf sf}", "ph", "X", "name", name, "pid", process,
               "tid", thread, "ts", begin, "dur", stamp(output, span->wait_end) - begin);
}

/* One end of an arrow, which Perfetto ties to the call that encloses it. */
static void write_flow(struct output *output, size_t id, int rank, const struct event *event)
{
    const struct traced_call *call =
        track_call(&output->story->timeline->tracks[rank], event->call);
    double time = stamp(output, event->time);
    if (call && time > stamp(output, call->begin) && time == stamp(output, call->end))
        time -= 1e-3; /* or it would go to the next call, which may begin at that moment */
    json_write(&output->json, NULL, "{ss ss ss ss sI si si sf s{si sI}}", "ph",
               event->kind == EVENT_SENT ? "s" : "f", "bp", "e", "cat", "message", "name",
               "message", "id", (long long)id + 1, "pid", process_of(rank), "tid",
               thread_of(output, rank, call ? call->strand : 0), "ts", time, "args", "tag",
               event->tag, "bytes", (long long)event->bytes);
}

int perfetto_print(FILE *file, const void *subject)
{
    const struct story *story = subject;
    struct output output = {json_writer_begin(file), story, nanoseconds_per_unit(story->job)};
    json_write(&output.json, "otherData", "{ss si sf}", "writer", "convene", "format", TRACE_FORMAT,
               "nanosecondsPerUnit", output.nanoseconds);
    json_write(&output.json, "displayTimeUnit", "s", "ns");
    json_list_begin(&output.json, "traceEvents");
    for (int id = 0; id < story->job->size; id++)
        write_rank(&output, id);
    for (size_t i = 0; i < story_span_count(story); i++)
        write_span(&output, &story->spans[i]);
    for (size_t i = 0; i < story->message_count; i++) {
        const struct recorded_message *message = &story->messages[i];
        if (!message->received)
            continue;
        write_flow(&output, i, message->from, message->sent);
        write_flow(&output, i, message->to, message->received);
    }
    if (story->mishap.report)
        write_mark(&output, "the run failed", story->mishap.rank, story->mishap.time,
                   json_text(story->mishap.report, ""));
    json_list_end(&output.json);
    return json_writer_end(&output.json);
}
