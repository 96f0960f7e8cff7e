/* A closed timeline, made ready for writing: its calls in one array, with who waited for whom. */
#ifndef CONVENE_TRACE_STORY_H
#define CONVENE_TRACE_STORY_H

#include "trace/timeline.h"
#include "trace/traffic.h"

/* Of both the page's data and the Perfetto file. */
enum { TRACE_FORMAT = 1 };

/* Why a run failed. */
struct mishap {
    char *report; /* NULL if it did not */
    int rank;     /* -1 if no one rank is at fault */
    double time;
};

/* A public function at one place in the program, or a communicator. */
struct label {
    const char *name;
    const char *source; /* as from source_of() */
    int index;          /* in the order of first use */
    struct label *next;
};

struct span {
    const struct traced_call *call;
    int rank;
    int awaited;                      /* the rank that kept it waiting, or -1 */
    double end;                       /* that of the trace, if it never returned */
    double wait_end;                  /* when that rank turned up */
    const struct label *place, *comm; /* the second is NULL without an operation */
};

struct story {
    const struct timeline *timeline;
    const struct traffic *traffic;
    struct mishap mishap;
    const struct job *job;
    struct span *spans; /* by rank, and then in the order of beginning */
    size_t *first_span; /* of each rank, and then their number */
    struct recorded_message *messages;
    size_t message_count;
    struct label *labels, **labels_end;
    int label_count;
    void *label_tree, *name_tree;
};

/* The caller has set the first three fields, and zeroed the rest. Free it even after an error. */
int story_tell(struct story *story);
void story_free(struct story *story);

static inline size_t story_span_count(const struct story *story)
{
    return story->first_span[story->job->size];
}

/* Sets each span's `awaited` and `wait_end`. False without memory. */
bool story_find_waits(struct story *story);

/* "returned", "failed", "killed" or "never returned". */
const char *span_outcome(const struct span *span);

/* The two formats, for replace_file() with a story. */
int page_print(FILE *file, const void *subject);
int perfetto_print(FILE *file, const void *subject);

#endif
