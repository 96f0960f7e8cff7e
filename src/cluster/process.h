/* One process's part in a job that spans several.
 *
 * No thread is set aside for the network: every rank that waits or polls looks after it. One lock
 * guards the transport and all of this folder's state. Functions here expect it to be held, except
 * the bridge's, which take it. */
#ifndef CONVENE_CLUSTER_PROCESS_H
#define CONVENE_CLUSTER_PROCESS_H

#include "cluster/transport.h"
#include "team/bridge.h"

/* A code and its sentence, kept for whichever thread must report them. */
struct fault {
    int error;
    char *message;
};

/* Of packets other than those of standstill.c. */
struct tally {
    int64_t on_the_way; /* sent less received */
    uint64_t stirrings; /* sent and received */
};

enum { MOST_SPARE_PACKETS = 8 };

struct process {
    struct bridge bridge;
    const struct transport *transport;
    struct job *job;
    int *homes; /* the process of each rank */
    pthread_mutex_t lock;
    _Atomic unsigned idle_naps; /* since anything last happened; a hint, so relaxed */

    /* packet.c */
    struct packet *inbox;
    struct flight listener;
    bool has_listener, is_listening;
    struct line *lines;     /* by process */
    struct list busy_lines; /* those with packets that have yet to leave */
    struct packet *spares[MOST_SPARE_PACKETS];
    int spare_count;
    struct tally tally;

    /* plan.c */
    struct list leases;
    uint64_t leases_taken;
    _Atomic int flights; /* of bulk data; read as a hint without the lock */

    /* round.c */
    struct round *spare_round;

    /* span.c */
    void *spans;       /* a search tree, by context */
    struct list early; /* packets for teams that this process has yet to make */

    /* message.c */
    struct list offers, deliveries, hauls;
    struct intake *intakes; /* by sender */
    uint64_t offers_made;

    /* ending.c */
    _Atomic bool is_broken; /* publishes `breakage`, which then never changes */
    struct fault breakage;
    struct failure {
        struct fault fault;
        int depth; /* how many failures in a row were heard of before it */
        int process;
    } failure;
    int deepest_failure;
    bool has_failed, has_finished;
    int64_t grace, deadline; /* in nanoseconds; no deadline until something fails */
    int others_finished;
    bool has_said_farewell;

    /* standstill.c */
    struct standstill {
        enum { VERDICT_NONE, VERDICT_DUE, VERDICT_UNDER_WAY } verdict; /* no packet is taken in */
        uint64_t last_verdict;                                         /* the inquiry it ended */
        bool owes_answer;
        /* The inquirer's. */
        uint64_t inquiries, stirrings_before;
        int unanswered;
        struct tally sum;
        int64_t next_inquiry;
    } standstill;
};

static inline struct process *process_of(const struct job *job)
{
    return container_of(job->bridge, struct process, bridge);
}

/* A lone rank needs no lock, which would be a quarter of the time of its small calls. */
static inline bool process_is_shared(const struct process *process)
{
    return process->bridge.local.count > 1;
}

static inline void process_lock(struct process *process)
{
    if (process_is_shared(process))
        pthread_mutex_lock(&process->lock);
}

static inline bool process_try_lock(struct process *process)
{
    return !process_is_shared(process) || pthread_mutex_trylock(&process->lock) == 0;
}

static inline void process_unlock(struct process *process)
{
    if (process_is_shared(process))
        pthread_mutex_unlock(&process->lock);
}

static inline int process_index(const struct process *process)
{
    return process->transport->process;
}

/* Makes it this thread's error. */
static inline int fault_raise(struct fault fault)
{
    return error_restore(fault.error, fault.message ? strdup(fault.message) : NULL);
}

#endif
