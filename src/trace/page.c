/* A trace as a web page: the files of page/, followed by the data that page/model.js describes. */
#include <errno.h>
#include <sys/stat.h>

#include "os/cpus.h"
#include "request/operation.h"
#include "trace/json.h"
#include "trace/story.h"

enum { MOST_MATRIX_CELLS = 128 };

extern const char trace_page[]; /* see Makemodule.am */

/* The text of the line that " at ring.c:12" names, from malloc, or NULL. */
static char *source_line(const char *source)
{
    const char *colon = strrchr(source, ':');
    if (strncmp(source, " at ", strlen(" at ")) != 0 || !colon)
        return NULL;
    source += strlen(" at ");
    char *path = strndup(source, (size_t)(colon - source)), *line = NULL;
    struct stat status;
    bool is_file = path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    FILE *file = is_file ? fopen(path, "re") : NULL;
    long remaining = strtol(colon + 1, NULL, 10);
    for (size_t room = 0; file && remaining > 0 && getline(&line, &room, file) >= 0;)
        remaining--;
    if (file)
        fclose(file);
    free(path);
    if (!remaining)
        return line;
    free(line);
    return NULL;
}

static void write_labels(struct json_writer *json, const struct story *story)
{
    json_list_begin(json, "labels");
    for (const struct label *label = story->labels; label; label = label->next) {
        char *line = source_line(label->source);
        json_write(json, NULL, "{so so so}", "name", json_text(label->name, ""), "source",
                   json_text(label->source, ""), "line", json_text(line ? line : "", ""));
        free(line);
    }
    json_list_end(json);
}

static const char *kind_of(const struct traced_call *call)
{
    if (call->type == OPERATION_COLLECTIVE)
        return "collective";
    if (call->has_others && !call->has_failed)
        return "messages";
    return call->type == OPERATION_SEND ? "send" : call->type == OPERATION_RECEIVE ? "receive" : "";
}

static void write_starts(struct json_writer *json, const struct story *story)
{
    json_list_begin(json, "starts");
    for (int id = 0; id < story->job->size; id++)
        json_write(json, NULL, "f", story->timeline->tracks[id].start);
    json_list_end(json);
}

static void write_calls(struct json_writer *json, const struct story *story)
{
    json_list_begin(json, "calls");
    for (size_t i = 0; i < story_span_count(story); i++) {
        const struct span *span = &story->spans[i];
        const struct traced_call *call = span->call;
        json_write(json, NULL, "[ii ff if s I s i ii I]", span->rank, span->place->index,
                   call->begin, span->end, span->awaited, span->wait_end - call->begin,
                   call->is_open || call->has_failed || call->is_fatal ? span_outcome(span) : "",
                   (long long)call->repeats + 1, kind_of(call), span->comm ? span->comm->index : -1,
                   call->peer, call->tag, (long long)call->bytes);
    }
    json_list_end(json);
}

static void write_messages(struct json_writer *json, const struct story *story)
{
    json_list_begin(json, "messages");
    for (size_t i = 0; i < story->message_count; i++) {
        const struct recorded_message *message = &story->messages[i];
        if (message->received || !story->timeline->tracks[message->to].is_cut)
            json_write(json, NULL, "[ii ff i I]", message->from, message->to, message->sent->time,
                       message->received ? message->received->time : -1.0, message->sent->tag,
                       (long long)message->sent->bytes);
    }
    json_list_end(json);
}

static void write_gaps(struct json_writer *json, const struct story *story)
{
    json_list_begin(json, "gaps");
    for (int id = 0; id < story->job->size; id++) {
        const struct track *track = &story->timeline->tracks[id];
        uint64_t calls = track_dropped_calls(track);
        if (!calls && !track->dropped_messages)
            continue;
        size_t next = story->first_span[id] + track->first.count;
        double from = track->first.count ? story->spans[next - 1].end : 0;
        double to = next < story->first_span[id + 1] ? story->spans[next].call->begin : from;
        json_write(json, NULL, "{si sf sf sI sI}", "rank", id, "from", from, "to", to, "calls",
                   (long long)calls, "messages", (long long)track->dropped_messages);
    }
    json_list_end(json);
}

/* In a large job, a cell stands for `group` senders and as many receivers. */
static void write_matrix(struct json_writer *json, const struct traffic *traffic)
{
    int size = traffic->size, group = (size + MOST_MATRIX_CELLS - 1) / MOST_MATRIX_CELLS;
    json_write(json, "group", "i", group);
    json_list_begin(json, "traffic");
    for (int first = 0; first < size; first += group) {
        double row[MOST_MATRIX_CELLS] = {0};
        for (int from = first; from < first + group && from < size; from++)
            for (int to = 0; to < size; to++)
                row[to / group] += traffic_between(traffic, from, to);
        for (int column = 0; column < MOST_MATRIX_CELLS; column++)
            if (row[column] > 0)
                json_write(json, NULL, "[iif]", first / group, column, row[column]);
    }
    json_list_end(json);
}

int page_print(FILE *file, const void *subject)
{
    const struct story *story = subject;
    const struct mishap *mishap = &story->mishap;
    fputs(trace_page, file);
    fputs("<script type=\"application/json\" id=\"trace\">\n", file);
    struct json_writer json = json_writer_begin(file);
    json_write(&json, "format", "i", TRACE_FORMAT);
    json_write(&json, "run", "{so si si sf sb}", "program",
               json_text(program_invocation_short_name, ""), "ranks", story->job->size,
               "processors", cpus_available().usable, "end", story->timeline->end, "isVirtual",
               story->job->clock != NULL);
    if (mishap->report)
        json_write(&json, "failure", "{so si sf}", "report", json_text(mishap->report, ""), "rank",
                   mishap->rank, "time", mishap->time);
    write_labels(&json, story);
    write_starts(&json, story);
    write_calls(&json, story);
    write_messages(&json, story);
    write_gaps(&json, story);
    write_matrix(&json, story->traffic);
    int error = json_writer_end(&json);
    fputs("</script>\n", file);
    return error;
}
