/* Setting one process up, and running its ranks. */
#include "cluster/process.h"

#include "api/arguments.h"
#include "api/run.h"
#include "cluster/duty.h"
#include "cluster/ending.h"
#include "cluster/message.h"
#include "cluster/round.h"
#include "job/options.h"

enum { DEFAULT_GRACE_SECONDS = 10, MOST_GRACE_SECONDS = 1000 * 1000 * 1000 };

/* Running */

struct launch {
    int (*body)(convene_comm *comm, void *arg);
    void *arg;
    _Atomic int running; /* ranks whose bodies have not ended */
};

struct thread {
    struct duty duty;
    struct launch *launch;
};

static bool all_have_ended(void *launch)
{
    /* Partner: end_rank(), whose last caller then wakes the sleepers. */
    return atomic_load(&((struct launch *)launch)->running) == 0;
}

/* It stays on duty, so that its last packets leave and a failure's deadline is kept while the
 * others compute. */
static void end_rank(void *subject)
{
    struct thread *thread = subject;
    struct duty *duty = &thread->duty;
    native_end_rank(duty->rank);
    if (atomic_fetch_sub(&thread->launch->running, 1) == 1)
        team_wake(duty->rank->job->world);
    rank_wait(duty->rank, (struct wait){all_have_ended, thread->launch, AWAIT_NOBODY});
    list_remove(&duty->task.link);
}

/* Before the rank leaves, so that the cause is heard of before the failures that follow. */
static void report_failure(const struct rank *rank, int status)
{
    struct process *process = process_of(rank->job);
    char *cause = error_take();
    convene_set_error(status, "rank %d returned %d%s%s", rank->id, status, cause ? " after " : "",
                      cause ? cause : "");
    free(cause);
    process_lock(process);
    process_fail(process, status);
    process_unlock(process);
}

static void run_rank(struct rank *rank, void *arg)
{
    struct launch *launch = arg;
    struct thread thread = {.launch = launch};
    duty_take_up(&thread.duty, rank);
    pthread_cleanup_push(end_rank, &thread); /* the body may call pthread_exit */
    int status = launch->body(team_adopt(rank->job->world, rank->id), launch->arg);
    if (status)
        report_failure(rank, status);
    pthread_cleanup_pop(true);
}

static int run_ranks(struct process *process, struct launch *launch)
{
    int error = job_run_threads(process->job, 0, run_rank, launch);
    process_lock(process);
    if (error)
        process_break(process, error);
    duty_see_out(process);
    process_unlock(process);
    return process->failure.fault.error ? fault_raise(process->failure.fault) : CONVENE_OK;
}

/* Setting up */

static int read_grace(int64_t *nanoseconds)
{
    const char *text = getenv("CONVENE_GRACE");
    char *end = "";
    double seconds = text && *text ? strtod(text, &end) : DEFAULT_GRACE_SECONDS;
    if (*end || !(seconds >= 0 && seconds <= MOST_GRACE_SECONDS))
        return fail_argument("CONVENE_GRACE is \"%s\", which is not a number of seconds", text);
    *nanoseconds = (int64_t)(seconds * 1e9);
    return CONVENE_OK;
}

static int refuse_options(void)
{
    const char *variable = options_first_set();
    return variable ? fail_argument("%s is set, which needs all ranks in one process", variable)
                    : CONVENE_OK;
}

static int check_layout(struct process *process, int *ranks)
{
    const struct transport *transport = process->transport;
    int64_t count = 0;
    for (int i = 0; i < transport->processes; i++) {
        int threads = (int)transport->peers[i].threads;
        if (threads < 1)
            return fail_argument("process %d asks for %d threads", i, threads);
        if (i == transport->process)
            process->bridge.local = (struct range){(int)count, threads};
        if ((count += threads) > CONVENE_MAX_RANKS)
            return fail_argument("a team has at most %d ranks", CONVENE_MAX_RANKS);
        if (transport->peers[i].processors == transport->peers[transport->process].processors)
            process->bridge.crowd += threads;
    }
    *ranks = (int)count;
    TRY(read_grace(&process->grace));
    return refuse_options();
}

static int process_open(struct process *process, int ranks)
{
    const struct transport *transport = process->transport;
    TRY(packets_open(process));
    process->homes = malloc((size_t)ranks * sizeof *process->homes);
    if (!process->homes || !messages_open(process))
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for %d ranks", ranks);
    TRY(job_create((struct job_settings){.ranks = ranks, .bridge = &process->bridge},
                   &process->job));
    for (int home = 0, id = 0; home < transport->processes; home++) {
        for (int i = 0; i < transport->peers[home].threads; i++, id++) {
            process->homes[id] = home;
            if (home == transport->process)
                continue;
            process->job->ranks[id].call.name = "the end of its part, in another process";
            rank_retire(&process->job->ranks[id]);
        }
    }
    if (!span_attach(process, process->job->world, process->job->world->context))
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for %d ranks", ranks);
    return CONVENE_OK;
}

static void process_close(struct process *process)
{
    messages_destroy(process);
    spans_destroy(process);
    packets_close(process);
    if (process->job)
        job_release(process->job);
    free(process->spare_round);
    free(process->homes);
    free(process->breakage.message);
    free(process->failure.fault.message);
}

int convene_private_run_across(const struct transport *transport,
                               int (*body)(convene_comm *comm, void *arg), void *arg)
{
    if (transport->version != TRANSPORT_VERSION)
        return fail_argument("libconvene and libconvene-cluster come from different releases");
    struct process process = {.bridge = {.start_collective = round_start,
                                         .depart = span_depart,
                                         .interrupt = span_interrupt,
                                         .start_send = message_send,
                                         .accept = message_accept,
                                         .find_cause = process_find_cause,
                                         .doze = duty_doze},
                              .transport = transport,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    list_init(&process.busy_lines);
    list_init(&process.leases);
    list_init(&process.early);
    list_init(&process.offers);
    list_init(&process.deliveries);
    list_init(&process.hauls);

    int ranks = 0,
        error = body ? check_layout(&process, &ranks) : fail_argument("the body is NULL");
    if (!error)
        error = process_open(&process, ranks);
    error = transport->agree(transport, error);
    if (!error)
        error = run_ranks(&process, &(struct launch){body, arg, process.bridge.local.count});
    process_close(&process);
    return error;
}
