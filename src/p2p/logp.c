#include "p2p/logp.h"

#include <math.h>

#include "p2p/mailbox.h"
#include "request/wait.h"
#include "team/instrument.h"

/* A rank that polls more often than this, with nothing happening to it, is taken to be waiting. */
enum { FREE_POLLS = 100 };

struct flight {
    struct list link; /* in its sender's `outgoing`, then in its receiver's `incoming` */
    struct message *message;
    struct rank *sender, *receiver;
    double departure, arrival;
};

struct processor {
    double busy_until, next_send, next_receive;
    double alarm;      /* when to wake the rank; INFINITY if it has not asked */
    double next_event; /* what it does next; INFINITY if nothing */
    struct list outgoing;
    struct list incoming; /* by arrival */
    unsigned polls;
    double polling_since;
};

struct virtual_clock {
    struct instrument instrument;
    struct job *job;
    double now;
    struct processor *processors;
    /* A tournament: entry size + r is rank r, and entry i is the earlier of 2i and 2i + 1. */
    int *earliest;
};

bool logp_is_set(const convene_logp *network)
{
    return network->latency != 0 || network->overhead != 0 || network->gap != 0 ||
           network->per_byte != 0;
}

int logp_check(const convene_logp *network)
{
    const double costs[] = {network->latency, network->overhead, network->gap, network->per_byte};
    for (size_t i = 0; i < array_length(costs); i++)
        if (!(costs[i] >= 0 && costs[i] <= 1e100))
            return fail(CONVENE_ERR_ARGUMENT, "a LogP parameter is %g, but must be from 0 to 1e100",
                        costs[i]);
    if (network->latency + network->overhead == 0)
        return fail(CONVENE_ERR_ARGUMENT, "L and o are both 0, but a message must take some time");
    return CONVENE_OK;
}

static double later(double a, double b)
{
    return a > b ? a : b;
}

static double sooner(double a, double b)
{
    return a < b ? a : b;
}

/* Sums such as 0.1 + 0.2 and 0.3 are meant as one moment. */
static bool is_due(const struct virtual_clock *clock, double time)
{
    return time - clock->now <= clock->now * 1e-13;
}

static struct flight *flight_at(const struct list *link)
{
    return container_of(link, struct flight, link);
}

static struct processor *processor_of(const struct rank *rank)
{
    return &rank->job->clock->processors[rank->id];
}

/* Events */

static double receive_time(const struct processor *processor)
{
    if (list_is_empty(&processor->incoming))
        return INFINITY;
    return later(flight_at(processor->incoming.next)->arrival,
                 later(processor->busy_until, processor->next_receive));
}

/* Of the next send or, once all are sent, of the alarm. */
static double action_time(const struct processor *processor)
{
    return later(processor->busy_until,
                 list_is_empty(&processor->outgoing) ? processor->alarm : processor->next_send);
}

static void reschedule(struct virtual_clock *clock, int id)
{
    struct processor *processors = clock->processors;
    processors[id].next_event =
        later(clock->now, sooner(receive_time(&processors[id]), action_time(&processors[id])));
    for (size_t entry = (size_t)(clock->job->size + id) / 2; entry > 0; entry /= 2) {
        int a = clock->earliest[2 * entry], b = clock->earliest[2 * entry + 1];
        clock->earliest[entry] = processors[b].next_event < processors[a].next_event ? b : a;
    }
}

static double length_of(const struct virtual_clock *clock, const struct flight *flight)
{
    return (double)flight->message->bytes * clock->job->options.logp.per_byte;
}

static void depart(struct virtual_clock *clock, struct processor *sender)
{
    const convene_logp *network = &clock->job->options.logp;
    struct flight *flight = flight_at(sender->outgoing.next);
    sender->busy_until = clock->now + network->overhead;
    sender->next_send = clock->now + network->gap + length_of(clock, flight);
    flight->departure = clock->now;
    flight->arrival = sender->busy_until + network->latency + length_of(clock, flight);

    struct list *incoming = &processor_of(flight->receiver)->incoming, *successor = incoming;
    while (successor->previous != incoming &&
           flight_at(successor->previous)->arrival > flight->arrival)
        successor = successor->previous;
    list_remove(&flight->link);
    list_append(successor, &flight->link);
    reschedule(clock, flight->receiver->id);
}

/* A message to a rank that has left vanishes on arrival. */
static void land(struct virtual_clock *clock, struct processor *processor)
{
    const convene_logp *network = &clock->job->options.logp;
    struct flight *flight = flight_at(processor->incoming.next);
    struct rank *receiver = flight->receiver;
    struct message *message = flight->message;
    bool is_alive = !atomic_load(&receiver->left);
    if (is_alive) {
        processor->busy_until = clock->now + network->overhead;
        processor->next_receive = clock->now + network->gap + length_of(clock, flight);
        processor->polls = 0;
    }
    struct message_note note = {flight->sender, receiver, message->entry.key.context,
                                message->entry.key.tag, .bytes = message->bytes};
    instruments_call(clock->job, message_landed, &note, flight->departure,
                     later(clock->now, processor->busy_until));
    if (is_alive)
        mailbox_overflow(receiver->mailbox, message, flight->sender);
    else
        message_free(message);
    receiver->mailbox->in_flight--;
    list_remove(&flight->link);
    free(flight);
}

/* Does the rank's next event, and says whether the rank must hear of it. */
static bool serve(struct virtual_clock *clock, struct rank *rank)
{
    struct processor *processor = processor_of(rank);
    if (is_due(clock, receive_time(processor))) {
        land(clock, processor);
        return !atomic_load(&rank->left);
    }
    if (!list_is_empty(&processor->outgoing)) {
        depart(clock, processor);
        return false;
    }
    processor->alarm = INFINITY;
    return true;
}

bool logp_advance(struct virtual_clock *clock)
{
    for (bool has_woken = false;;) {
        int id = clock->earliest[1];
        double time = clock->processors[id].next_event;
        if (time == INFINITY || (has_woken && !is_due(clock, time)))
            return has_woken;
        clock->now = later(clock->now, time);
        if (serve(clock, &clock->job->ranks[id])) {
            rank_wake(&clock->job->ranks[id]);
            has_woken = true;
        }
        reschedule(clock, id);
    }
}

/* Ranks */

bool logp_send(struct rank *sender, struct rank *receiver, struct message *message)
{
    struct flight *flight = malloc(sizeof *flight);
    if (!flight) {
        message_free(message);
        return false;
    }
    *flight = (struct flight){.message = message, .sender = sender, .receiver = receiver};
    list_append(&processor_of(sender)->outgoing, &flight->link);
    processor_of(sender)->polls = 0;
    receiver->mailbox->in_flight++;
    reschedule(sender->job->clock, sender->id);
    return true;
}

struct pause {
    struct rank *rank;
    double until;
    bool ends_with_a_message;
};

static bool pause_is_over(void *subject)
{
    const struct pause *pause = subject;
    struct virtual_clock *clock = pause->rank->job->clock;
    struct processor *processor = processor_of(pause->rank);
    double until = pause->ends_with_a_message && processor->polls == 0 ? clock->now : pause->until;
    if (list_is_empty(&processor->outgoing) && is_due(clock, later(until, processor->busy_until)))
        return true;
    processor->alarm = sooner(processor->alarm, until);
    reschedule(clock, pause->rank->id);
    return false;
}

static void pause_rank(struct pause pause)
{
    if (pause_is_over(&pause))
        return;
    rank_wait(pause.rank,
              (struct wait){.is_over = pause_is_over, .subject = &pause, .awaited = AWAIT_NOBODY});
}

void logp_wait_until(struct rank *rank, double time)
{
    processor_of(rank)->polls = 0;
    pause_rank((struct pause){rank, time, false});
}

double logp_read(struct rank *rank)
{
    pause_rank((struct pause){rank, 0, false});
    return rank->job->clock->now;
}

double logp_now(const struct virtual_clock *clock)
{
    return clock->now;
}

/* Pauses grow with the time spent polling, so that even a long wait takes few of them. */
void logp_note_poll(struct rank *rank)
{
    const convene_logp *network = &rank->job->options.logp;
    struct processor *processor = processor_of(rank);
    double now = rank->job->clock->now;
    if (processor->polls++ == 0)
        processor->polling_since = now;
    if (processor->polls <= FREE_POLLS)
        return;
    double shortest = (network->latency + network->overhead) / 16;
    double length = sooner(later(shortest, (now - processor->polling_since) / 16), shortest * 1e6);
    pause_rank((struct pause){rank, now + length, true});
}

bool logp_has_news(const struct virtual_clock *clock)
{
    for (int id = 0; id < clock->job->size; id++) {
        const struct processor *processor = &clock->processors[id];
        if (clock->job->ranks[id].mailbox->in_flight > 0 ||
            (processor->polls == 0 && processor->next_event < INFINITY))
            return true;
    }
    return false;
}

double logp_look(struct rank *rank, struct call call)
{
    rank_resume(rank, call);
    logp_note_poll(rank);
    double time = logp_read(rank);
    rank_suspend(rank);
    return time;
}

/* The clock as an instrument */

static void catch_up(struct instrument *self, struct rank *rank)
{
    (void)self;
    logp_read(rank);
}

static void free_flights(struct list *flights)
{
    list_for_each (link, flights) {
        message_free(flight_at(link)->message);
        free(flight_at(link));
    }
}

static void destroy(struct instrument *self)
{
    struct virtual_clock *clock = container_of(self, struct virtual_clock, instrument);
    for (int id = 0; id < clock->job->size; id++) {
        free_flights(&clock->processors[id].outgoing);
        free_flights(&clock->processors[id].incoming);
    }
    free(clock);
}

int logp_attach(struct job *job)
{
    if (!logp_is_set(&job->options.logp))
        return CONVENE_OK;
    int error = logp_check(&job->options.logp);
    if (error)
        return error;
    size_t size = (size_t)job->size;
    struct virtual_clock *clock = job->clock =
        calloc(1, sizeof *clock + size * (sizeof *clock->processors + 2 * sizeof *clock->earliest));
    if (!clock)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for a virtual clock");

    clock->instrument = (struct instrument){.call_begins = catch_up, .destroy = destroy};
    clock->job = job;
    clock->processors = (struct processor *)(clock + 1);
    clock->earliest = (int *)(clock->processors + size);
    for (int id = 0; id < job->size; id++) {
        struct processor *processor = &clock->processors[id];
        processor->alarm = processor->next_event = INFINITY;
        list_init(&processor->outgoing);
        list_init(&processor->incoming);
        clock->earliest[job->size + id] = id;
    }
    for (size_t entry = size - 1; entry > 0; entry--)
        clock->earliest[entry] = clock->earliest[2 * entry];
    instrument_attach(job, &clock->instrument);
    return CONVENE_OK;
}
