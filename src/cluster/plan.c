#include "cluster/plan.h"

#include "cluster/ending.h"
#include "cluster/packet.h"
#include "data/copy.h"

/* A shorter copy takes less time than handing the lock over. */
enum { SHORTEST_UNLOCKED_COPY = 4096 };

/* Leases are listed oldest first, so until the tags have wrapped round there is none to look at. */
static bool is_leased(const struct process *process, const struct lease *wanted)
{
    list_for_each (link, &process->leases) {
        const struct lease *lease = container_of(link, struct lease, link);
        if (wanted->serial - lease->serial < (uint64_t)process->transport->most_tag)
            break;
        if (lease->tag == wanted->tag)
            return true;
    }
    return false;
}

void lease_take(struct process *process, struct lease *lease)
{
    uint64_t tags = (uint64_t)process->transport->most_tag, first = process->leases_taken;
    do {
        lease->serial = process->leases_taken++;
        lease->tag = PACKET_TAG + 1 + (int)(lease->serial % tags);
    } while (lease->serial - first < tags && is_leased(process, lease));
    if (lease->serial - first == tags)
        process_break(process, fail(CONVENE_ERR_TRANSPORT,
                                    "more large transfers are under way than MPI has tags (%d)",
                                    process->transport->most_tag));
    list_append(&process->leases, &lease->link);
}

void plan_add(struct plan *plan, struct step step)
{
    if (plan->count == plan->capacity) {
        size_t capacity = max_size(8, 2 * plan->capacity);
        struct step *steps = reallocarray(plan->steps, capacity, sizeof *steps);
        if (!steps) {
            plan->lacks_memory = true;
            return;
        }
        plan->steps = steps;
        plan->capacity = capacity;
    }
    plan->steps[plan->count++] = step;
}

void plan_send(struct plan *plan, const void *from, size_t bytes, struct route route)
{
    for (size_t at = 0; at < bytes; at += MOST_FLIGHT_BYTES)
        plan_add(plan,
                 (struct step){STEP_SEND, .from = (const char *)from + at,
                               .bytes = min_size(bytes - at, MOST_FLIGHT_BYTES), .route = route});
}

void plan_receive(struct plan *plan, void *to, size_t bytes, int process)
{
    for (size_t at = 0; at < bytes; at += MOST_FLIGHT_BYTES)
        plan_add(plan, (struct step){STEP_RECEIVE, .to = (char *)to + at,
                                     .bytes = min_size(bytes - at, MOST_FLIGHT_BYTES),
                                     .route = {process, plan->lease.tag}});
}

void plan_copy(struct plan *plan, void *to, const void *from, size_t bytes)
{
    if (bytes && to != from)
        plan_add(plan, (struct step){STEP_COPY, .to = to, .from = from, .bytes = bytes});
}

void plan_fence(struct plan *plan)
{
    if (plan->count && plan->steps[plan->count - 1].kind != STEP_FENCE)
        plan_add(plan, (struct step){.kind = STEP_FENCE});
}

char *plan_scratch(struct plan *plan, size_t count, size_t size)
{
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes <= PTRDIFF_MAX)
        plan->scratch = malloc(max_size(bytes, 1));
    plan->lacks_memory |= !plan->scratch;
    return plan->scratch;
}

static void take_off(struct process *process, struct step *step)
{
    const struct transport *transport = process->transport;
    struct route route = step->route;
    int error = step->kind == STEP_SEND
                    ? transport->send(transport, step->from, step->bytes, route.process, route.tag,
                                      &step->flight)
                    : transport->receive(transport, step->to, step->bytes, route.process, route.tag,
                                         &step->flight);
    step->is_in_flight = !error;
    process->flights += !error;
    if (error)
        process_break(process, error);
}

static bool has_landed(struct process *process, struct step *step)
{
    if (!step->is_in_flight)
        return true;
    bool landed;
    int from, error = process->transport->test(&step->flight, &landed, &from);
    step->is_in_flight = !error && !landed;
    process->flights -= !step->is_in_flight;
    if (error)
        process_break(process, error);
    return !step->is_in_flight;
}

static void work(struct process *process, struct plan *plan, const struct step *step, void *worker)
{
    if (step->kind == STEP_COPY && step->bytes < SHORTEST_UNLOCKED_COPY) {
        copy_bytes(step->to, step->from, step->bytes);
        return;
    }
    plan->working++;
    process_unlock(process);
    if (step->kind == STEP_COPY)
        copy_bytes(step->to, step->from, step->bytes);
    else
        plan->work(plan, step, worker);
    process_lock(process);
    plan->working--;
}

/* Says whether there was anything to do. */
static bool take_a_step(struct process *process, struct plan *plan, void *worker)
{
    if (plan->begun < plan->count && plan->steps[plan->begun].kind != STEP_FENCE) {
        struct step *step = &plan->steps[plan->begun++];
        if (step->kind == STEP_SEND || step->kind == STEP_RECEIVE)
            take_off(process, step);
        else
            work(process, plan, step, worker);
    } else if (plan->ended < plan->begun && has_landed(process, &plan->steps[plan->ended])) {
        plan->ended++;
    } else if (plan->ended == plan->begun && plan->begun < plan->count && !plan->working) {
        plan->ended = ++plan->begun;
    } else {
        return false;
    }
    return true;
}

/* The buffers are not free until every flight has landed. A send lands when the other process,
 * being broken too, discards it. */
static void give_up(struct process *process, struct plan *plan)
{
    plan->is_given_up = true;
    for (size_t i = plan->ended; i < plan->begun; i++) {
        struct step *step = &plan->steps[i];
        if (step->kind == STEP_RECEIVE && step->is_in_flight && !step->is_cancelled)
            process->transport->cancel(&step->flight);
        step->is_cancelled = true;
        plan->is_given_up &= has_landed(process, step);
    }
}

bool plan_advance(struct process *process, struct plan *plan, void *worker)
{
    if (plan->lacks_memory)
        process_break(process,
                      fail(CONVENE_ERR_NO_MEMORY, "no memory to move data between processes"));
    bool advanced = false;
    while (!process->is_broken && take_a_step(process, plan, worker))
        advanced = true;
    if (unlikely(process->is_broken))
        give_up(process, plan);
    return advanced;
}

void plan_destroy(struct plan *plan)
{
    if (plan->lease.tag)
        list_remove(&plan->lease.link);
    free(plan->scratch);
    free(plan->steps);
}
