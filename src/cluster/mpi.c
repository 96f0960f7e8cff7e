/* libconvene-cluster: MPI as the transport between processes. */
#include <mpi.h>

#include <convene/cluster.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cluster/transport.h"
#include "os/error.h"

/* Returns from the caller if an MPI function fails. */
#define TRY_MPI(function, ...)                    \
    do {                                          \
        int code_ = function(__VA_ARGS__);        \
        if (unlikely(code_ != MPI_SUCCESS))       \
            return fail_in_mpi(#function, code_); \
    } while (0)

/* The same for a nonblocking one, which is then awaited. */
#define TRY_MPI_AND_WAIT(function, ...)                                 \
    do {                                                                \
        MPI_Request request_;                                           \
        int code_ = function(__VA_ARGS__, &request_);                   \
        if (code_ != MPI_SUCCESS || (code_ = wait_politely(&request_))) \
            return fail_in_mpi(#function, code_);                       \
    } while (0)

enum { MOST_REASON_BYTES = 512, POLLS_BEFORE_NAPS = 200, NAP_NANOSECONDS = 50 * 1000 };

struct mpi_transport {
    struct transport transport;
    MPI_Comm comm;
};

static COLD int fail_in_mpi(const char *function, int code)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, text, &length);
    return fail(CONVENE_ERR_TRANSPORT, "%s failed: %s", function, text);
}

/* MPI's own waits may spin, which takes whole time slices from processes that share a core. */
static int wait_politely(MPI_Request *request)
{
    int is_done = false, code;
    for (long polls = 0; !(code = MPI_Test(request, &is_done, MPI_STATUS_IGNORE)) && !is_done;)
        if (++polls > POLLS_BEFORE_NAPS)
            nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    return code;
}

static MPI_Comm comm_of(const struct transport *transport)
{
    return container_of(transport, struct mpi_transport, transport)->comm;
}

static MPI_Request *request_of(struct flight *flight)
{
    _Static_assert(sizeof(MPI_Request) <= sizeof flight->handle, "a flight holds a request");
    return (void *)flight->handle;
}

/* The first process with an error tells the others why. */
static int agree(const struct transport *transport, int error)
{
    int first = error ? transport->process : transport->processes;
    TRY_MPI_AND_WAIT(MPI_Iallreduce, MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm_of(transport));
    if (first == transport->processes)
        return CONVENE_OK;
    struct {
        int error;
        char reason[MOST_REASON_BYTES];
    } fault = {.error = error};
    snprintf(fault.reason, sizeof fault.reason, "%s", convene_error_message());
    TRY_MPI_AND_WAIT(MPI_Ibcast, &fault, sizeof fault, MPI_BYTE, first, comm_of(transport));
    return fail(fault.error, "convene_cluster_run: in process %d: %s", first, fault.reason);
}

static int start_send(const struct transport *transport, const void *data, size_t bytes, int to,
                      int tag, struct flight *flight)
{
    TRY_MPI(MPI_Isend, data, (int)bytes, MPI_BYTE, to, tag, comm_of(transport), request_of(flight));
    return CONVENE_OK;
}

static int start_receive(const struct transport *transport, void *buffer, size_t bytes, int from,
                         int tag, struct flight *flight)
{
    TRY_MPI(MPI_Irecv, buffer, (int)bytes, MPI_BYTE, from, tag, comm_of(transport),
            request_of(flight));
    return CONVENE_OK;
}

static int open_listener(const struct transport *transport, void *buffer, size_t bytes, int tag,
                         struct flight *flight)
{
    TRY_MPI(MPI_Recv_init, buffer, (int)bytes, MPI_BYTE, MPI_ANY_SOURCE, tag, comm_of(transport),
            request_of(flight));
    return CONVENE_OK;
}

static int start_listening(struct flight *flight)
{
    TRY_MPI(MPI_Start, request_of(flight));
    return CONVENE_OK;
}

static int close_listener(struct flight *flight)
{
    TRY_MPI(MPI_Request_free, request_of(flight));
    return CONVENE_OK;
}

static int test(struct flight *flight, bool *landed, int *from)
{
    int is_done;
    MPI_Status status;
    TRY_MPI(MPI_Test, request_of(flight), &is_done, &status);
    *landed = is_done;
    if (is_done)
        *from = status.MPI_SOURCE;
    return CONVENE_OK;
}

static int cancel(struct flight *flight)
{
    TRY_MPI(MPI_Cancel, request_of(flight));
    return CONVENE_OK;
}

static int discard(const struct transport *transport, int kept_tag)
{
    for (;;) {
        int has_come, bytes;
        MPI_Status status;
        TRY_MPI(MPI_Iprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, comm_of(transport), &has_come, &status);
        if (!has_come || status.MPI_TAG == kept_tag)
            return CONVENE_OK;
        TRY_MPI(MPI_Get_count, &status, MPI_BYTE, &bytes);
        void *bin = malloc((size_t)bytes);
        if (!bin)
            return fail(CONVENE_ERR_NO_MEMORY, "no memory to discard %d bytes", bytes);
        int code = MPI_Recv(bin, bytes, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
                            comm_of(transport), MPI_STATUS_IGNORE);
        free(bin);
        if (code != MPI_SUCCESS)
            return fail_in_mpi("MPI_Recv", code);
    }
}

static void abort_job(const struct transport *transport, int status, const char *reason)
{
    fprintf(stderr, "convene: ending the job, because %s\n", reason);
    MPI_Abort(comm_of(transport), status % 256 ? status : EXIT_FAILURE);
}

static int first_processor(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &allowed))
                return (int)cpu;
    return 0;
}

/* Launchers give a host's processes the same processors, or ones apart. So this is the same for
 * those that share theirs. It is a hash (FNV-1a), and a collision would cost only speed. */
static int name_processors(uint64_t *name)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    int length;
    TRY_MPI(MPI_Get_processor_name, host, &length);
    *name = 0xcbf29ce484222325;
    for (int i = 0; i < length; i++)
        *name = (*name ^ (unsigned char)host[i]) * 0x100000001b3;
    *name += (uint64_t)first_processor();
    return CONVENE_OK;
}

static int survey(struct transport *transport, struct peer own, struct peer *peers)
{
    int *most_tag, found;
    TRY_MPI(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, &most_tag, &found);
    transport->most_tag = *most_tag;
    TRY_MPI_AND_WAIT(MPI_Iallgather, &own, sizeof own, MPI_BYTE, peers, sizeof own, MPI_BYTE,
                     comm_of(transport));
    transport->peers = peers;
    return CONVENE_OK;
}

static int check_thread_level(void)
{
    int level;
    TRY_MPI(MPI_Query_thread, &level);
    if (level >= MPI_THREAD_SERIALIZED)
        return CONVENE_OK;
    return fail(CONVENE_ERR_ARGUMENT,
                "MPI does not provide MPI_THREAD_SERIALIZED; ask MPI_Init_thread for it, or leave "
                "initialising MPI to convene");
}

static int run_on_own(MPI_Comm comm, int threads, int (*body)(convene_comm *, void *), void *arg)
{
    struct mpi_transport mpi = {{TRANSPORT_VERSION, .agree = agree, .send = start_send,
                                 .receive = start_receive, .open_listener = open_listener,
                                 .listen = start_listening, .close_listener = close_listener,
                                 .test = test, .cancel = cancel, .discard = discard,
                                 .abort = abort_job},
                                comm};
    struct transport *transport = &mpi.transport;
    TRY_MPI(MPI_Comm_set_errhandler, comm, MPI_ERRORS_RETURN);
    TRY_MPI(MPI_Comm_rank, comm, &transport->process);
    TRY_MPI(MPI_Comm_size, comm, &transport->processes);
    if (transport->processes == 1)
        return convene_run(threads, body, arg);

    struct peer own = {.threads = threads};
    struct peer *peers = malloc((size_t)transport->processes * sizeof *peers);
    int error = peers ? check_thread_level() : fail(CONVENE_ERR_NO_MEMORY, "no memory");
    error = agree(transport, error ? error : name_processors(&own.processors));
    if (!error)
        error = survey(transport, own, peers);
    if (!error)
        error = convene_private_run_across(transport, body, arg);
    free(peers);
    return error;
}

static _Atomic int runs_under_way;
static _Atomic bool last_run_failed;

/* Finalising waits for the other processes. So it is left out, and the launcher ends the job, where
 * they may be waiting for this one: in a run, or after a failure that they have not heard of. */
static void finalise(int status, void *initialiser)
{
    int is_finalised;
    if (runs_under_way || (status && !last_run_failed) || getpid() != *(pid_t *)initialiser)
        return;
    if (MPI_Finalized(&is_finalised) == MPI_SUCCESS && !is_finalised)
        MPI_Finalize();
}

static int initialise(void)
{
    int is_initialised, is_finalised, level;
    TRY_MPI(MPI_Finalized, &is_finalised);
    if (is_finalised)
        return fail(CONVENE_ERR_ARGUMENT, "convene_cluster_run: MPI has been finalised");
    TRY_MPI(MPI_Initialized, &is_initialised);
    if (is_initialised)
        return CONVENE_OK;
    TRY_MPI(MPI_Init_thread, NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    static pid_t initialiser; /* a forked child inherits the handler */
    initialiser = getpid();
    if (on_exit(finalise, &initialiser) != 0)
        return fail(CONVENE_ERR_NO_MEMORY, "convene_cluster_run: no memory");
    return CONVENE_OK;
}

int convene_cluster_run_on(MPI_Comm processes, int threads_per_process,
                           int (*body)(convene_comm *comm, void *arg), void *arg)
{
    int error = initialise(), is_inter = false;
    if (error)
        return error;
    if (processes != MPI_COMM_NULL)
        TRY_MPI(MPI_Comm_test_inter, processes, &is_inter);
    if (processes == MPI_COMM_NULL || is_inter)
        return fail(CONVENE_ERR_ARGUMENT, "%s: the communicator is %s", __func__,
                    is_inter ? "an intercommunicator" : "MPI_COMM_NULL");
    MPI_Comm own;
    TRY_MPI_AND_WAIT(MPI_Comm_idup, processes, &own);
    runs_under_way++;
    int status = run_on_own(own, threads_per_process, body, arg);
    last_run_failed = status != 0;
    runs_under_way--;
    MPI_Comm_free(&own);
    return status;
}

int convene_cluster_run(int threads_per_process, int (*body)(convene_comm *comm, void *arg),
                        void *arg)
{
    return convene_cluster_run_on(MPI_COMM_WORLD, threads_per_process, body, arg);
}
