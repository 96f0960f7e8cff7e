/* Teams of threads that the caller already has. */
#include "api/request.h"
#include "job/job.h"
#include "job/kill.h"
#include "trace/trace.h"

/* A rank's place in its team. */
struct seat {
    enum { SEAT_EMPTY, SEAT_TAKEN, SEAT_ABANDONED } state;
    pthread_t thread;
    struct list link; /* in `seats_taken`, until the rank leaves */
    struct rank *rank;
};

struct convene_team {
    struct job *job;
    int references; /* the caller's handle, and each rank that has a communicator */
    struct seat seats[];
};

/* Guards all seats and references. Joining and leaving are rare beside communication. */
static pthread_mutex_t seating = PTHREAD_MUTEX_INITIALIZER;
static struct list seats_taken = {&seats_taken, &seats_taken};

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t thread_end_key;
static bool have_key;

static struct rank *vacate_own_seat(void)
{
    struct rank *rank = NULL;
    pthread_mutex_lock(&seating);
    list_for_each (link, &seats_taken) {
        struct seat *seat = container_of(link, struct seat, link);
        if (pthread_equal(seat->thread, pthread_self())) {
            list_remove(link);
            rank = seat->rank;
            break;
        }
    }
    pthread_mutex_unlock(&seating);
    return rank;
}

/* Releases whoever waits for a thread that ends without freeing its communicators. */
static void leave_at_thread_end(void *unused)
{
    (void)unused;
    for (struct rank *rank; (rank = vacate_own_seat());) {
        rank_enter(rank, (struct call){"the end of its thread", NULL});
        native_leave(rank);
        rank_exit(rank);
    }
}

static void create_key(void)
{
    have_key = pthread_key_create(&thread_end_key, leave_at_thread_end) == 0;
}

static int release(convene_team *team)
{
    pthread_mutex_lock(&seating);
    bool is_last = --team->references == 0;
    pthread_mutex_unlock(&seating);
    if (!is_last)
        return CONVENE_OK;
    int error = trace_write(team->job);
    job_release(team->job);
    free(team);
    return error;
}

int convene_team_create(int ranks, convene_team **team)
{
    TRY(named(__func__, check_pointer(team, "the team's address")));
    *team = NULL;
    struct job *job;
    TRY(named(__func__, job_create((struct job_settings){.ranks = ranks, .joinable = true}, &job)));
    convene_team *made = calloc(1, sizeof *made + (size_t)ranks * sizeof *made->seats);
    if (!made) {
        job_release(job);
        return fail(CONVENE_ERR_NO_MEMORY, "%s: no memory for %d ranks", __func__, ranks);
    }
    job->die = native_die;
    made->job = job;
    made->references = 1;
    *team = job->joinable = made;
    return CONVENE_OK;
}

static int take_seat(convene_team *team, int id)
{
    pthread_once(&key_once, create_key);
    if (!have_key || pthread_setspecific(thread_end_key, &seats_taken) != 0)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory to watch for the thread's end");
    struct seat *seat = &team->seats[id];
    pthread_mutex_lock(&seating);
    bool is_empty = seat->state == SEAT_EMPTY;
    if (is_empty) {
        *seat = (struct seat){SEAT_TAKEN, pthread_self(), .rank = &team->job->ranks[id]};
        list_append(&seats_taken, &seat->link);
        team->references++;
    }
    pthread_mutex_unlock(&seating);
    return is_empty ? CONVENE_OK : fail_argument("rank %d has already joined or left", id);
}

static int join(convene_team *team, int rank, convene_comm **comm)
{
    TRY(check_pointer(comm, "the communicator's address"));
    *comm = NULL;
    TRY(check_pointer(team, "the team"));
    TRY(check_rank(team->job->world->comms, rank, "the rank"));
    TRY(take_seat(team, rank));
    *comm = team_adopt(team->job->world, rank);
    if (atomic_load(&(*comm)->rank->is_dead))
        rank_die_before_start((*comm)->rank);
    return CONVENE_OK;
}

int convene_team_join(convene_team *team, int rank, convene_comm **comm)
{
    return named(__func__, join(team, rank, comm));
}

int native_release_if_idle(struct rank *rank)
{
    convene_team *team = rank->job->joinable;
    if (likely(!team || !list_is_empty(&rank->comms)))
        return CONVENE_OK;
    pthread_mutex_lock(&seating);
    list_remove(&team->seats[rank->id].link);
    pthread_mutex_unlock(&seating);
    rank_leave(rank);
    rank_retire(rank);
    return release(team);
}

int convene_team_free(convene_team *team)
{
    if (!team)
        return CONVENE_OK;
    struct job *job = team->job;
    for (int id = 0; id < job->size; id++) {
        pthread_mutex_lock(&seating);
        bool is_empty = team->seats[id].state == SEAT_EMPTY;
        if (is_empty)
            team->seats[id].state = SEAT_ABANDONED;
        pthread_mutex_unlock(&seating);
        if (is_empty) {
            job->ranks[id].call = THIS_CALL;
            comm_release(team_adopt(job->world, id));
            rank_leave(&job->ranks[id]);
            rank_retire(&job->ranks[id]);
        }
    }
    return release(team);
}
