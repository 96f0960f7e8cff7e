#include "mpi/world.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "mpi/comm.h"
#include "mpi/death.h"
#include "mpi/error_codes.h"
#include "mpi/message/send_buffer.h"
#include "mpi/request.h"
#include "os/text.h"
#include "trace/rescue.h"
#include "trace/trace.h"

struct mpi_world {
    struct job *job;
    mpi_end_hook *end;
    mpi_stop_hook *stop;
    void *context;
    _Atomic int references;
    int ranks_made;
    struct mpi_rank ranks[];
};

static struct mpi_rank stand_in;
_Thread_local struct mpi_thread mpi_thread = {.rank = &stand_in};

/* The rank of every thread that is not bound, once one has needed it. */
static struct mpi_rank *_Atomic lone_rank;

static _Noreturn void end_process(void *context, int status, const char *report)
{
    (void)context;
    fflush(NULL);
    fputs(report, stderr);
    rescue_trace(report, true);
    _exit(status);
}

static _Noreturn void stop_process(void *context, bool is_first)
{
    char words[512] = "";
    if (is_first)
        mpi_death_describe(mpi_thread.rank, words, sizeof words);
    fprintf(stderr, is_first ? "convene: %s\n" : "%s", words);
    end_process(context, EXIT_SUCCESS, "");
}

void mpi_world_on_death(struct mpi_world *world, mpi_stop_hook *stop)
{
    world->stop = stop;
}

void mpi_world_stop(struct mpi_rank *self, bool is_first)
{
    self->world->stop(self->world->context, is_first);
    abort();
}

/* `report` is from malloc, or NULL if memory ran out. */
static _Noreturn void end_with_report(struct mpi_rank *self, int status, char *report)
{
    /* As the thread's message it is freed with the thread, although the hook does not return. */
    error_restore(CONVENE_ERR_NO_MEMORY, report);
    if (self->is_forked) { /* what stdio holds is the parent's to flush */
        dprintf(STDERR_FILENO, "%s", convene_error_message());
        _exit(status);
    }
    trace_note_last_moment(self->core->job, mpi_rank_id(self), convene_error_message());
    self->world->end(self->world->context, status, convene_error_message());
    abort();
}

void mpi_end_job(struct mpi_rank *self, int status, const char *format, ...)
{
    struct text report;
    if (text_open(&report)) {
        va_list arguments;
        va_start(arguments, format);
        fprintf(report.file, "convene: rank %d: ", mpi_rank_id(self));
        vfprintf(report.file, format, arguments);
        fputc('\n', report.file);
        va_end(arguments);
    }
    end_with_report(self, status, text_close(&report));
}

/* For findings that name their own ranks. */
static _Noreturn void end_inside_call(struct rank *rank, int error)
{
    char *report;
    if (asprintf(&report, "convene: %s\n", convene_error_message()) < 0)
        report = NULL;
    if (!mpi_thread.in_operator)
        rank_suspend(rank);
    end_with_report(mpi_thread.rank, mpi_class_of_core_error(error), report);
}

/* Only the forking thread lives on. A rank that is alone and has not begun loses nothing by it. */
static void mark_forked(void)
{
    struct mpi_rank *self = mpi_thread_rank() ? mpi_thread_rank() : lone_rank;
    if (!self || (self->comm_world.size == 1 && self->phase == MPI_PHASE_BEFORE_INIT))
        return;
    self->is_forked = true;
    self->phase = MPI_PHASE_FINALIZED;
}

static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, mark_forked);
}

static void make_predefined(struct mpi_comm *comm, MPI_Comm handle, struct team *team, int index)
{
    mpi_object_init(&comm->object, &mpi_comm_kind, handle);
    mpi_comm_attach(comm, team_adopt(team, index));
    comm->references = 1;
}

static void open_commons(struct mpi_rank *self)
{
    struct commons *commons = &self->commons;
    commons->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    /* Far enough from the other table's that neither takes the other's handles for its own. */
    commons->handles.first_use = self->handles.first_use + (UINT32_C(1) << 31);
    commons->handles.call = self->handles.call ? &commons->call : NULL;
}

static void close_commons(struct mpi_rank *self)
{
    handle_table_discard(&self->commons.handles, self);
    error_codes_free(self->commons.error_codes);
    mpi_info_clear(&self->commons.environment);
    pthread_mutex_destroy(&self->commons.lock);
}

static bool make_rank(struct mpi_world *world, int id)
{
    struct team *alone = team_create(world->job, 1, &id, 0);
    if (!alone)
        return false;
    struct mpi_rank *self = &world->ranks[id];
    self->world = world;
    self->core = &world->job->ranks[id];
    self->handles.first_use = (uint32_t)id * UINT32_C(0x9e3779b9); /* spreads the ranks evenly */
    self->handles.call = world->job->options.strict ? &self->core->call : NULL;
    list_init(&self->orphans);
    open_commons(self);

    make_predefined(&self->comm_world, MPI_COMM_WORLD, world->job->world, id);
    make_predefined(&self->comm_self, MPI_COMM_SELF, alone, 0);
    return true;
}

static void free_rank(struct mpi_rank *self)
{
    rank_types_free(self);
    handle_table_discard(&self->handles, self);
    mpi_requests_free_spares(self);
    send_buffer_free(self->send_buffer);
    close_commons(self);
    rank_free_comms(self->core);
}

int mpi_world_create(int ranks, const convene_options *options, mpi_end_hook *end, void *context,
                     struct mpi_world **world)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);

    struct job *job;
    TRY(job_create((struct job_settings){.ranks = ranks, .early_leave = true, .options = options},
                   &job));
    job->end = end_inside_call;
    job->die = mpi_rank_die;
    struct mpi_world *made =
        allocate_zeroed_lines(sizeof *made + (size_t)ranks * sizeof *made->ranks);
    if (made) {
        *made = (struct mpi_world){job, end ? end : end_process, stop_process, context, 1, 0};
        while (made->ranks_made < ranks && make_rank(made, made->ranks_made))
            made->ranks_made++;
        if (made->ranks_made == ranks) {
            *world = made;
            return CONVENE_OK;
        }
        mpi_world_free(made);
    } else {
        job_release(job);
    }
    return fail(CONVENE_ERR_NO_MEMORY, "no memory for %d ranks", ranks);
}

void mpi_world_retain(struct mpi_world *world)
{
    atomic_fetch_add(&world->references, 1);
}

void mpi_world_free(struct mpi_world *world)
{
    /* Partner: itself. Every thread's accesses precede the freeing. */
    if (atomic_fetch_sub(&world->references, 1) != 1)
        return;
    for (int id = 0; id < world->ranks_made; id++) {
        struct mpi_rank *self = &world->ranks[id];
        mpi_comm_destroy(self, &self->comm_world);
        mpi_comm_destroy(self, &self->comm_self);
        free_rank(self);
    }
    job_release(world->job);
    free(world);
}

void mpi_world_doom(struct mpi_world *world)
{
    for (int id = 0; id < world->ranks_made; id++) {
        enum mpi_phase running = MPI_PHASE_RUNNING;
        atomic_compare_exchange_strong(&world->ranks[id].phase, &running, MPI_PHASE_DOOMED);
    }
}

struct job *mpi_world_job(const struct mpi_world *world)
{
    return world->job;
}

struct mpi_rank *mpi_world_rank(struct mpi_world *world, int id)
{
    return &world->ranks[id];
}

void mpi_thread_bind(struct mpi_rank *rank)
{
    mpi_thread.rank = rank ? rank : &stand_in;
}

struct mpi_rank *mpi_thread_rank(void)
{
    return mpi_thread.rank == &stand_in ? NULL : mpi_thread.rank;
}

static void make_lone_rank(void)
{
    struct mpi_world *world;
    if (mpi_world_create(1, NULL, NULL, NULL, &world)) {
        fprintf(stderr, "convene: %s\n", convene_error_message());
        end_process(NULL, MPI_ERR_OTHER, "");
    }
    world->job->ranks[0].live_threads = 1; /* stands for those that nobody has counted */
    lone_rank = world->ranks;
}

struct mpi_rank *mpi_thread_self(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!mpi_thread_rank()) {
        pthread_once(&once, make_lone_rank);
        mpi_thread_bind(lone_rank);
        mpi_rank_die_if_fated(lone_rank);
    }
    return mpi_thread.rank;
}

int mpi_rank_id(const struct mpi_rank *rank)
{
    return rank->core->id;
}

enum mpi_phase mpi_rank_phase(const struct mpi_rank *rank)
{
    return rank->phase;
}
