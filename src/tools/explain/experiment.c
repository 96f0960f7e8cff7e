/* Running an experiment. */
#include <err.h>
#include <float.h>

#include "api/run.h"
#include "tools/explain/observer.h"

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

bool is_dead(const struct experiment *experiment, int rank)
{
    return experiment->dead && experiment->dead[rank];
}

/* An input is labelled as `rank`'s, and anything else is blank. */
static struct labels make_buffer(size_t count, int rank, bool is_input)
{
    struct labels buffer = {allocate(count, sizeof *buffer.at), count};
    for (size_t i = 0; is_input && i < count; i++)
        buffer.at[i] = (struct label){(uint16_t)rank, 1, (uint32_t)i};
    return buffer;
}

static void make_buffers(struct outcome *outcome)
{
    const struct experiment *experiment = &outcome->experiment;
    const struct collective_shape *shape = experiment->shape;
    int size = experiment->ranks, root = experiment->root;
    outcome->ranks = allocate((size_t)size, sizeof *outcome->ranks);
    for (int rank = 0; rank < size; rank++) {
        size_t send = experiment->count * shape_send_blocks(shape, size, rank, root);
        size_t recv = experiment->count * shape_recv_blocks(shape, size, rank, root);
        outcome->ranks[rank].send = make_buffer(send, rank, true);
        outcome->ranks[rank].recv =
            make_buffer(recv, rank, shape->kind == COLL_BCAST && rank == root);
        outcome->ranks[rank].report.from = -1;
    }
}

static int run_algorithm(convene_comm *comm, void *arg)
{
    struct outcome *outcome = arg;
    struct experiment *experiment = &outcome->experiment;
    const struct rank_outcome *own = &outcome->ranks[convene_rank(comm)];
    convene_call call = {.root = experiment->root,
                         .send = own->send.at,
                         .recv = own->recv.at,
                         .count = experiment->count,
                         .type = CONVENE_SIZED(sizeof(struct label)),
                         .op = &(convene_operator){labels_combine, &experiment->ranks}};
    return algorithm_run(experiment->choice, comm, call);
}

static int run_corrected(convene_comm *comm, void *arg)
{
    struct outcome *outcome = arg;
    const struct experiment *experiment = &outcome->experiment;
    struct rank_outcome *own = &outcome->ranks[convene_rank(comm)];
    if (is_dead(experiment, convene_rank(comm)))
        return 0;
    int error = convene_corrected_bcast(comm, own->recv.at, own->recv.count,
                                        CONVENE_SIZED(sizeof(struct label)), experiment->root,
                                        &experiment->plan, &own->report);
    if (own->report.reached == CONVENE_NOT_REACHED &&
        (error == CONVENE_ERR_DEADLOCK || error == CONVENE_ERR_RANK_LEFT))
        return 0;
    /* A rank that is done still has to take in the messages that are on their way to it. */
    return error ? error : convene_wait_until(comm, DBL_MAX / 2);
}

static void choose_details(struct outcome *outcome)
{
    const struct experiment *experiment = &outcome->experiment;
    const struct rank_outcome *root = &outcome->ranks[experiment->root];
    outcome->has_contents = experiment->wants_details && !experiment->is_corrected &&
                            experiment->shape->kind != COLL_BARRIER &&
                            experiment->ranks <= MOST_RANKS_WITH_CONTENTS &&
                            max_size(root->send.count, root->recv.count) <= MOST_ELEMENTS_SHOWN;
    outcome->has_history = outcome->has_contents && experiment->ranks <= MOST_RANKS_WITH_HISTORY;
}

struct outcome experiment_run(const struct experiment *experiment)
{
    struct outcome outcome = {.experiment = *experiment};
    make_buffers(&outcome);
    choose_details(&outcome);

    convene_options options = {.logp = experiment->network};
    struct job *job;
    if (job_create((struct job_settings){.ranks = experiment->ranks, .options = &options}, &job))
        errx(EXIT_FAILURE, "%s", convene_error_message());
    struct observer *observer = observer_attach(job, &outcome);
    if (native_run(job, experiment->is_corrected ? run_corrected : run_algorithm, &outcome))
        errx(EXIT_FAILURE, "%s", convene_error_message());
    observer_conclude(observer);
    job_release(job);

    for (int rank = 0; rank < experiment->ranks; rank++) {
        outcome.live += !is_dead(experiment, rank);
        outcome.reached += outcome.ranks[rank].report.reached != CONVENE_NOT_REACHED;
    }
    return outcome;
}

void outcome_free(struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->message_count; i++)
        free(outcome->messages[i].contents.at);
    free(outcome->messages);
    for (struct rank_outcome *rank = outcome->ranks;
         rank < outcome->ranks + outcome->experiment.ranks; rank++) {
        for (int round = 0; rank->history && round <= outcome->rounds; round++)
            free(rank->history[round].at);
        free(rank->history);
        free(rank->send.at);
        free(rank->recv.at);
    }
    free(outcome->ranks);
}

struct labels input_of(const struct outcome *outcome, int rank)
{
    const struct rank_outcome *own = &outcome->ranks[rank];
    /* A broadcast has one buffer, and the root's ends as it began. */
    bool is_broadcast = outcome->experiment.shape->kind == COLL_BCAST;
    return is_broadcast && rank == outcome->experiment.root ? own->recv : own->send;
}

struct labels result_of(const struct outcome *outcome, int rank)
{
    return outcome->ranks[rank].recv;
}
