#include "trace/story.h"

#include <search.h>

#include "os/source.h"

/* Equal sources have one address. */
static int compare_labels(const void *left, const void *right)
{
    const struct label *a = left, *b = right;
    if (a->source != b->source)
        return (uintptr_t)a->source < (uintptr_t)b->source ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* NULL without memory. */
static const struct label *label_for(struct story *story, const char *name, const void *site)
{
    struct label wanted = {name, source_of(site), story->label_count, NULL};
    struct label **found = tfind(&wanted, &story->label_tree, compare_labels);
    if (found)
        return *found;
    struct label *label = malloc(sizeof *label);
    if (label)
        *label = wanted;
    if (!label || !tsearch(label, &story->label_tree, compare_labels)) {
        free(label);
        return NULL;
    }
    story->label_count++;
    *story->labels_end = label;
    story->labels_end = &label->next;
    return label;
}

static int compare_contexts(const void *left, const void *right)
{
    const struct comm_name *a = left, *b = right;
    return (a->context > b->context) - (a->context < b->context);
}

/* A communicator goes by the last name that its lowest naming rank gave it. */
static bool gather_names(struct story *story)
{
    for (int id = 0; id < story->job->size; id++) {
        const struct track *track = &story->timeline->tracks[id];
        for (size_t i = track->name_count; i-- > 0;)
            if (!tsearch(&track->names[i], &story->name_tree, compare_contexts))
                return false;
    }
    return true;
}

static const struct label *comm_label(struct story *story, const struct traced_call *call)
{
    struct comm_name **name =
        tfind(&(struct comm_name){call->context, NULL}, &story->name_tree, compare_contexts);
    if (name)
        return label_for(story, (*name)->text, NULL);
    if (call->is_on_world)
        return label_for(story, story->job->end ? "MPI_COMM_WORLD" : "the whole team", NULL);
    return label_for(story, call->comm_site ? "a communicator made" : "MPI_COMM_SELF",
                     call->comm_site);
}

static bool make_span(struct story *story, struct span *span, int id,
                      const struct traced_call *call)
{
    *span = (struct span){.call = call,
                          .rank = id,
                          .awaited = -1,
                          .end = call->is_open ? story->timeline->end : call->end,
                          .wait_end = call->begin,
                          .place = label_for(story, call->call.name, call->call.site),
                          .comm = call->has_operation ? comm_label(story, call) : NULL};
    return span->place && (span->comm || !call->has_operation);
}

static bool gather_spans(struct story *story)
{
    const struct track *tracks = story->timeline->tracks;
    size_t ranks = (size_t)story->job->size;
    if (!(story->first_span = calloc(ranks + 1, sizeof *story->first_span)))
        return false;
    for (size_t id = 0; id < ranks; id++)
        story->first_span[id + 1] = story->first_span[id] + track_kept_calls(&tracks[id]);
    struct span *span = story->spans = calloc(story_span_count(story) + 1, sizeof *span);
    for (int id = 0; span && id < story->job->size; id++)
        for (size_t i = 0; i < track_kept_calls(&tracks[id]); i++)
            if (!make_span(story, span++, id, track_kept_call(&tracks[id], i)))
                return false;
    return span != NULL;
}

int story_tell(struct story *story)
{
    const struct record *record = story->timeline->record;
    story->job = record->job;
    story->labels_end = &story->labels;
    if (gather_names(story) && gather_spans(story) &&
        record_messages(record, &story->messages, &story->message_count) == CONVENE_OK &&
        story_find_waits(story))
        return CONVENE_OK;
    return fail(CONVENE_ERR_NO_MEMORY, "no memory to write the trace");
}

static void keep(void *name)
{
    (void)name;
}

void story_free(struct story *story)
{
    tdestroy(story->label_tree, free);
    tdestroy(story->name_tree, keep);
    free(story->messages);
    free(story->spans);
    free(story->first_span);
}

const char *span_outcome(const struct span *span)
{
    if (span->call->is_fatal)
        return "killed";
    return span->call->has_failed ? "failed" : span->call->is_open ? "never returned" : "returned";
}
