/* Write an algorithm, check it, and time it on a virtual network. */
#include <convene/algorithm.h>
#include <convene/logp.h>
#include <stdio.h>

/* The data goes from the root round the ring, one rank at a time. */
static int relay(const convene_call *call)
{
    int next = (call->rank + 1) % call->size, previous = (call->rank + call->size - 1) % call->size;
    if (call->rank != call->root)
        CONVENE_TRY(
            convene_recv(call->comm, call->recv, call->count, call->type, previous, 0, NULL));
    if (next != call->root)
        CONVENE_TRY(convene_send(call->comm, call->recv, call->count, call->type, next, 0));
    return CONVENE_OK;
}

static const convene_algorithm mine = {.collective = "bcast", .name = "relay", .run = relay};

/* An ordinary program, which knows nothing of algorithms. */
static int time_a_broadcast(convene_comm *comm, void *name)
{
    double value = convene_rank(comm), slowest;
    CONVENE_TRY(convene_bcast(comm, &value, 1, CONVENE_DOUBLE, 0));
    CONVENE_TRY(convene_allreduce_value(comm, convene_time(comm), &slowest, CONVENE_MAX));
    if (convene_rank(comm) == 0)
        printf("%s on %d ranks takes %g\n", (char *)name, convene_size(comm), slowest);
    return CONVENE_OK;
}

static int time_on_a_network(char *choice)
{
    convene_options options = {.logp = {.latency = 6, .overhead = 2, .gap = 4}};
    CONVENE_TRY(convene_options_set(&options, "algorithm", choice));
    return convene_run_with(32, &options, time_a_broadcast, choice);
}

int main(void)
{
    if (convene_algorithm_check(&mine, 6, 3) || convene_algorithm_register(&mine) ||
        time_on_a_network("bcast=relay") || time_on_a_network("bcast=binomial")) {
        fprintf(stderr, "%s\n", convene_error_message());
        return 1;
    }
    return 0;
}
