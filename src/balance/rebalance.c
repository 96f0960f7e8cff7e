/* Each rank sends its records to the planner, which places all objects and tells each rank where
 * its own go. */
#include "balance/balancer.h"
#include "balance/directory.h"
#include "balance/mail.h"

enum { PLANNER = 0 };

struct object_record {
    uint64_t id;
    double seconds;
    int rank;
    bool pinned;
};

struct traffic_record {
    struct key ids;
    uint64_t bytes;
};

/* A rank's letter to the planner. The traffic records follow the objects. */
struct records {
    size_t object_count;
    size_t traffic_count;
    struct object_record objects[];
};

/* The planner's reply, with a rank for each object in the order of the records. */
struct orders {
    convene_balance_report report;
    int destination[];
};

/* All ranks' records as one graph. It is in the order of the ids, so that the plan does not depend
 * on the order in which objects came or records were made. */
struct plan {
    struct table directory;
    size_t edge_count;
    convene_edge *edges;
    double *loads;
    int *rank;
    bool *pinned;
};

static struct traffic_record *traffic_of(struct records *records)
{
    return (void *)(records->objects + records->object_count);
}

static int write_records(const convene_balancer *balancer, struct mailbag *bag)
{
    size_t objects = balancer->objects.count, pairs = balancer->traffic.count;
    struct records *records = mail_write(bag, PLANNER,
                                         sizeof *records + objects * sizeof(struct object_record) +
                                             pairs * sizeof(struct traffic_record));
    if (!records)
        return out_of_memory();
    records->object_count = objects;
    records->traffic_count = pairs;
    for (size_t i = 0; i < objects; i++) {
        const struct object *object = table_at(&balancer->objects, i);
        records->objects[i] = (struct object_record){
            .id = id_of(object),
            .seconds = object->seconds,
            .rank = object->queued ? object->destination : convene_rank(balancer->comm),
            .pinned = object->pinned || object->queued,
        };
    }
    for (size_t i = 0; i < pairs; i++) {
        const struct traffic *traffic = table_at(&balancer->traffic, i);
        traffic_of(records)[i] = (struct traffic_record){traffic->entry.key, traffic->bytes};
    }
    return CONVENE_OK;
}

static int plan_allocate(struct plan *plan, const struct mailbag *bag)
{
    size_t objects = 0, pairs = 0;
    for (struct letter *letter = NULL; (letter = mail_next(bag, letter));) {
        const struct records *records = (const void *)letter->body;
        objects += records->object_count;
        pairs += records->traffic_count;
    }
    *plan = (struct plan){
        .directory = EMPTY_DIRECTORY,
        .edges = new_array(convene_edge, pairs),
        .loads = new_array(double, objects),
        .rank = new_array(int, objects),
        .pinned = new_array(bool, objects),
    };
    bool ok = plan->edges && plan->loads && plan->rank && plan->pinned &&
              table_reserve(&plan->directory, objects);
    return ok ? CONVENE_OK : out_of_memory();
}

static void plan_free(struct plan *plan)
{
    table_clear(&plan->directory);
    free(plan->edges);
    free(plan->loads);
    free(plan->rank);
    free(plan->pinned);
}

static int by_ends(const void *left, const void *right)
{
    const convene_edge *a = left, *b = right;
    return a->from != b->from ? compare(a->from, b->from) : compare(a->to, b->to);
}

static int list_objects(struct plan *plan, const struct letter *letter)
{
    const struct records *records = (const void *)letter->body;
    int error = CONVENE_OK;
    for (size_t i = 0; !error && i < records->object_count; i++)
        error = directory_add(&plan->directory, records->objects[i].id, letter->from);
    return error;
}

/* The number of objects, if there is none with this id. */
static size_t vertex_of(const struct plan *plan, uint64_t id)
{
    return table_position(&plan->directory, id_key(id));
}

static void read_objects(struct plan *plan, const struct records *records)
{
    for (size_t i = 0; i < records->object_count; i++) {
        const struct object_record *object = &records->objects[i];
        size_t v = vertex_of(plan, object->id);
        plan->loads[v] = object->seconds;
        plan->rank[v] = object->rank;
        plan->pinned[v] = object->pinned;
    }
}

static void read_traffic(struct plan *plan, struct records *records)
{
    for (size_t i = 0; i < records->traffic_count; i++) {
        const struct traffic_record *traffic = &traffic_of(records)[i];
        convene_edge edge = {vertex_of(plan, traffic->ids.first),
                             vertex_of(plan, traffic->ids.second), traffic->bytes};
        if (max_size(edge.from, edge.to) < plan->directory.count)
            plan->edges[plan->edge_count++] = edge;
    }
}

static int read_records(struct plan *plan, const struct mailbag *bag)
{
    int error = plan_allocate(plan, bag);
    for (struct letter *letter = NULL; !error && (letter = mail_next(bag, letter));)
        error = list_objects(plan, letter);
    if (error)
        return error;
    table_sort(&plan->directory);
    for (struct letter *letter = NULL; (letter = mail_next(bag, letter));) {
        read_objects(plan, (void *)letter->body);
        read_traffic(plan, (void *)letter->body);
    }
    qsort(plan->edges, plan->edge_count, sizeof *plan->edges, by_ends);
    return CONVENE_OK;
}

static int write_orders(const struct plan *plan, const convene_balance_report *report,
                        const struct letter *letter, struct mailbag *bag)
{
    const struct records *records = (const void *)letter->body;
    struct orders *orders =
        mail_write(bag, letter->from, sizeof *orders + records->object_count * sizeof(int));
    if (!orders)
        return out_of_memory();
    orders->report = *report;
    for (size_t i = 0; i < records->object_count; i++)
        orders->destination[i] = plan->rank[vertex_of(plan, records->objects[i].id)];
    return CONVENE_OK;
}

static int make_plan(int ranks, const convene_balance_options *options,
                     const struct mailbag *records, struct mailbag *orders)
{
    struct plan plan;
    int error = read_records(&plan, records);
    convene_graph graph = {plan.directory.count, plan.loads, plan.edge_count, plan.edges};
    convene_balance_report report;
    if (!error)
        error = convene_balance_place(&graph, ranks, options, plan.rank, plan.pinned, plan.rank,
                                      &report);
    for (struct letter *letter = NULL; !error && (letter = mail_next(records, letter));)
        error = write_orders(&plan, &report, letter, orders);
    plan_free(&plan);
    return error;
}

/* Collective. Queues a move for every object. */
static int queue_planned_moves(convene_balancer *balancer, const convene_balance_options *options,
                               convene_balance_report *report)
{
    convene_comm *comm = balancer->comm;
    struct mailbag records = {0}, replies = {0};
    int error = mail_exchange(comm, write_records(balancer, &records), &records);
    if (error)
        return error;
    if (convene_rank(comm) == PLANNER)
        error = make_plan(convene_size(comm), options, &records, &replies);
    mail_discard(&records);
    error = mail_exchange(comm, error, &replies);
    if (error)
        return error;
    const struct orders *orders = (const void *)mail_next(&replies, NULL)->body;
    *report = orders->report;
    for (size_t i = 0; i < balancer->objects.count; i++) {
        struct object *object = table_at(&balancer->objects, i);
        object->queued = true;
        object->destination = orders->destination[i];
    }
    mail_discard(&replies);
    return CONVENE_OK;
}

int convene_balancer_rebalance(convene_balancer *balancer, const convene_balance_options *options,
                               convene_balance_report *report)
{
    if (!balancer)
        return refuse_null_balancer();
    convene_balance_report outcome;
    int error = check_same_call(balancer->comm, CALL_REBALANCE, options);
    if (!error)
        error = queue_planned_moves(balancer, options, &outcome);
    if (!error)
        error = move_queued(balancer);
    forget_queue(balancer);
    if (error)
        return error;
    if (report)
        *report = outcome;
    return convene_balancer_clear_records(balancer);
}
