/* A rank's MPI state, and which rank the calling thread is. */
#ifndef CONVENE_MPI_RANK_H
#define CONVENE_MPI_RANK_H

#include "mpi/info.h"
#include "mpi/object.h"
#include "mpi/world.h"

struct mpi_comm {
    struct convene_comm *core;
    int rank, size;     /* in its own group */
    int first;          /* the member of the team that is rank 0 of its own group */
    struct range peers; /* the members that it sends to: its own group, or the remote one */
    int references;     /* the handle, and each request and claimed message */
    struct mpi_object object;
    struct mpi_info hints;
    struct topology *topology;
    struct send_buffer *send_buffer;
};

/* What any of a rank's threads may use at any time, whatever the thread level: info objects, error
 * handlers and error codes. */
struct commons {
    pthread_mutex_t lock; /* recursive; nothing waits or calls the program while it is held */
    struct call call;     /* the latest to make a handle here */
    struct handle_table handles;
    struct error_codes *error_codes;
    struct mpi_info environment; /* MPI_INFO_ENV; filled on first use */
};

/* Apart from `commons`, only the rank's threads touch it, between rank_enter() and rank_exit(). */
struct mpi_rank {
    _Alignas(CACHE_LINE) _Atomic enum mpi_phase phase;
    struct rank *core;
    struct handle_table handles;
    struct mpi_request *spare_requests;
    struct mpi_comm comm_world, comm_self;

    struct mpi_world *world;
    int thread_level;
    pthread_t main_thread;
    bool awaits_init; /* MPI is running, and the program may yet call MPI_Init */
    bool has_left;
    bool is_forked;         /* this is its copy in the child of a fork */
    struct call fatal_call; /* in which it died */
    struct list orphans;    /* requests that are still active but have no handle */
    struct send_buffer *send_buffer;
    struct rank_types *types;
    struct commons commons;
};

static inline struct commons *commons_lock(struct mpi_rank *self)
{
    pthread_mutex_lock(&self->commons.lock);
    return &self->commons;
}

static inline void commons_unlock(struct commons *const *commons)
{
    pthread_mutex_unlock(&(*commons)->lock);
}

/* Declares `commons`, which is locked until the end of the block. */
#define USE_COMMONS(self) \
    struct commons *commons __attribute__((cleanup(commons_unlock), unused)) = commons_lock(self)

struct mpi_thread {
    /* Never NULL: a thread that is not bound has a stand-in, which is not running. */
    struct mpi_rank *rank;
    /* Whose handler hears of this call's error; NULL for that of MPI_COMM_SELF. */
    const struct mpi_object *blamed;
    /* It is in a user's operator, so it has entered its rank already. */
    bool in_operator;
    int callbacks; /* other functions of the program's that it is in; see mpi_suspend() */
};

extern _Thread_local struct mpi_thread mpi_thread __attribute__((tls_model("initial-exec")));

/* The calling thread's rank, in whatever phase. */
struct mpi_rank *mpi_thread_self(void);

/* Sends this call's error, if any, to the object's handler. The object must outlive the call. */
static inline void mpi_blame(const struct mpi_object *object)
{
    mpi_thread.blamed = object;
}

/* The same for an object that the call is about to free. */
COLD void mpi_blame_departing(const struct mpi_object *object);

/* Ends the job through its world's hook. */
COLD _Noreturn void mpi_end_job(struct mpi_rank *self, int status, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Calls the world's mpi_stop_hook. */
_Noreturn void mpi_world_stop(struct mpi_rank *self, bool is_first);

/* Ends the rank's part in its job, with what it has pending. It may be called again. */
void mpi_rank_leave(struct mpi_rank *self, bool delivers_sends);

/* MPI_Init_thread, for a rank that has not been initialised. */
void mpi_rank_start(struct mpi_rank *self, int thread_level);

#endif
