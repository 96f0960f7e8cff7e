/* Who waited for whom. A call waits until the last of its partners turns up: a sender, the receiver
 * of a send that is not buffered, or a member of a collective. The rest of it is the library's. */
#include <float.h>

#include "trace/story.h"

static void blame(struct span *span, int rank, double until)
{
    if (rank != span->rank && until > span->wait_end && until <= span->end) {
        span->awaited = rank;
        span->wait_end = until;
    }
}

/* Of some spans in the order of beginning, how many have begun by `time`. */
static size_t begun_by(struct span *const *spans, size_t count, double time)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (spans[middle]->call->begin <= time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Messages are recorded only before the cut, where a call's number gives its span. */
static void blame_sender(const struct story *story, const struct recorded_message *message,
                         struct span *receive)
{
    /* On a virtual clock, the wait includes the message's flight. */
    blame(receive, message->from,
          story->job->clock ? message->received->time : message->sent->time);
    /* A probe or a polling loop may have waited in its stead. */
    if (message->received->call > 1 && !receive[-1].call->has_operation)
        blame(&receive[-1], message->from, message->sent->time);
}

static void blame_for_message(const struct story *story, struct span *const *all,
                              const struct recorded_message *message)
{
    struct span *receive = all[story->first_span[message->to] + message->received->call - 1];
    if (!receive->call->round)
        blame_sender(story, message, receive);
    const size_t *first = &story->first_span[message->from];
    /* Just before, since on a virtual clock the sender's next call begins at that very moment. */
    double moment = message->received->time * (1 - DBL_EPSILON);
    size_t begun = begun_by(all + first[0], first[1] - first[0], moment);
    struct span *send = begun ? all[first[0] + begun - 1] : NULL;
    if (send && send->call->receiver == message->to)
        blame(send, message->to, receive->call->begin);
}

static int compare_rounds(const struct traced_call *a, const struct traced_call *b)
{
    if (a->context != b->context)
        return a->context < b->context ? -1 : 1;
    return (a->round > b->round) - (a->round < b->round);
}

/* Within a round, those that join it come first, in the order of arrival. */
static int compare_arrivals(const void *left, const void *right)
{
    const struct traced_call *a = (*(struct span *const *)left)->call;
    const struct traced_call *b = (*(struct span *const *)right)->call;
    int order = compare_rounds(a, b);
    if (order == 0)
        order = b->joins_round - a->joins_round;
    return order ? order : (a->begin > b->begin) - (a->begin < b->begin);
}

/* A rank that leaves early has not waited for those who came after that. */
static void blame_last_arrivals(struct span *const *round, size_t count)
{
    size_t arrivals = 0;
    while (arrivals < count && round[arrivals]->call->joins_round)
        arrivals++;
    for (size_t i = 0; i < count; i++) {
        size_t seen = round[i]->call->ends_round ? begun_by(round, arrivals, round[i]->end) : 0;
        if (seen)
            blame(round[i], round[seen - 1]->rank, round[seen - 1]->call->begin);
    }
}

static void blame_for_collectives(struct span **spans, size_t all)
{
    size_t count = 0;
    for (size_t i = 0; i < all; i++)
        if (spans[i]->call->round)
            spans[count++] = spans[i];
    qsort(spans, count, sizeof(struct span *), compare_arrivals);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_rounds(spans[first]->call, spans[end]->call) == 0)
            end++;
        blame_last_arrivals(spans + first, end - first);
    }
}

static bool is_finalize(const struct span *span)
{
    return strcmp(span->place->name, "MPI_Finalize") == 0;
}

/* MPI_Finalize has no operation, but waits for the whole job. */
static void blame_for_finalize(struct span *spans, size_t count)
{
    const struct span *last = NULL;
    for (struct span *span = spans; span < spans + count; span++)
        if (is_finalize(span) && (!last || span->call->begin > last->call->begin))
            last = span;
    for (struct span *span = spans; last && span < spans + count; span++)
        if (is_finalize(span) && !span->call->is_open)
            blame(span, last->rank, last->call->begin);
}

bool story_find_waits(struct story *story)
{
    size_t count = story_span_count(story);
    struct span **spans = calloc(count + 1, sizeof(struct span *));
    if (!spans)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct span *span = spans[i] = &story->spans[i];
        const struct traced_call *call = span->call;
        if ((call->is_open || call->has_failed) && call->has_operation && call->peer >= 0)
            blame(span, call->peer, span->end);
    }
    for (size_t i = 0; i < story->message_count; i++)
        if (story->messages[i].received && story->messages[i].received->call)
            blame_for_message(story, spans, &story->messages[i]);
    blame_for_collectives(spans, count);
    blame_for_finalize(story->spans, count);
    free(spans);
    return true;
}
