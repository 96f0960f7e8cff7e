/* Rounds are not declared by an algorithm but read from its run. A rank can send one message and
 * receive one in a round, each in the order of its program, and a message goes in the first round
 * after those that it had to wait for.
 *
 * A corrected broadcast takes its messages in any order, and some never. There a rank's sends wait
 * only for the message that reached it, and corrections for the end of phase one. */
#include "tools/explain/observer.h"

/* What a message waits for. Any may be NULL. */
struct waits {
    struct sent_message *earlier_send, *input, *earlier_receive;
};

struct schedule {
    struct sent_message *messages;
    struct waits *waits;
    int spreading_rounds; /* in a corrected broadcast: those of phase one */
};

static int round_of(const struct schedule *schedule, struct sent_message *message)
{
    if (!message || message->round > 0)
        return message ? message->round : 0;
    const struct waits *waits = &schedule->waits[message - schedule->messages];
    const int earlier[] = {round_of(schedule, waits->earlier_send),
                           round_of(schedule, waits->input),
                           round_of(schedule, waits->earlier_receive),
                           message->is_correction ? schedule->spreading_rounds : 0};
    for (size_t i = 0; i < array_length(earlier); i++)
        if (earlier[i] >= message->round)
            message->round = earlier[i] + 1;
    return message->round;
}

/* `owners` has each event's message. A send does not wait for a receive of the same call. */
static void find_waits(const struct schedule *schedule, const struct event_log *log,
                       struct sent_message *const *owners, bool is_corrected)
{
    struct sent_message *last_send = NULL, *last_receive = NULL, *input = NULL;
    for (size_t i = 0; i < log->count; i++) {
        const struct event *event = &log->events[i];
        if (i > 0 && event->call != log->events[i - 1].call && !(is_corrected && input))
            input = last_receive;
        if (event->kind == EVENT_LANDED)
            continue;
        struct waits *waits = &schedule->waits[owners[i] - schedule->messages];
        if (event->kind == EVENT_SENT) {
            waits->earlier_send = last_send;
            waits->input = input;
            last_send = owners[i];
        } else {
            waits->earlier_receive = is_corrected ? NULL : last_receive;
            last_receive = owners[i];
        }
    }
}

static int last_round(const struct schedule *schedule, size_t count, bool with_corrections)
{
    int last = 0;
    for (struct sent_message *each = schedule->messages; each < schedule->messages + count; each++)
        if ((with_corrections || !each->is_correction) && round_of(schedule, each) > last)
            last = each->round;
    return last;
}

int assign_rounds(const struct record *record, const struct recorded_message *recorded,
                  struct sent_message *messages, size_t count, bool is_corrected)
{
    const struct event_log *logs = record->logs;
    int size = record->job->size;
    struct sent_message ***owners = allocate((size_t)size, sizeof *owners);
    for (int rank = 0; rank < size; rank++)
        owners[rank] = allocate(logs[rank].count, sizeof(struct sent_message *));
    for (size_t i = 0; i < count; i++) {
        int from = recorded[i].from, to = recorded[i].to;
        owners[from][recorded[i].sent - logs[from].events] = &messages[i];
        if (recorded[i].received)
            owners[to][recorded[i].received - logs[to].events] = &messages[i];
    }

    struct schedule schedule = {messages, allocate(count, sizeof *schedule.waits), 0};
    for (int rank = 0; rank < size; rank++) {
        find_waits(&schedule, &logs[rank], owners[rank], is_corrected);
        free(owners[rank]);
    }
    schedule.spreading_rounds = last_round(&schedule, count, false);
    int rounds = last_round(&schedule, count, true);
    free(schedule.waits);
    free(owners);
    return rounds;
}
