/* The split engine: one rank sorts everyone by colour and key, and makes the new teams. */
#include "coll/engine.h"

struct applicant {
    int colour;
    bool second_group; /* of an intercommunicator that stays one */
    int key, member;
};

static int compare_applicants(const void *left, const void *right)
{
    const struct applicant *a = left, *b = right;
    if (a->colour != b->colour)
        return a->colour < b->colour ? -1 : 1;
    if (a->second_group != b->second_group)
        return a->second_group ? 1 : -1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->member - b->member;
}

/* Many calls come down to a split, and ranks must be in the same one, be it in its _c form. */
static uint32_t hash_of_call(const char *name)
{
    uint32_t hash = 0;
    for (; *name && strcmp(name, "_c") != 0; name++)
        hash = 31 * hash + (unsigned char)*name;
    return hash;
}

static int plan(struct collective *collective)
{
    collective->signature.op = hash_of_call(collective->operation.origin.name);
    collective->call.part = NULL;
    collective->call.out_of_memory = false;
    return CONVENE_OK;
}

/* Gives `count` applicants of one colour their team. False without memory. */
static bool form_team(const struct collective *collective, const struct applicant *applicants,
                      int count, int *ids)
{
    const struct convene_comm *comm = comm_of(collective);
    int first_group = 0;
    for (int i = 0; i < count; i++) {
        ids[i] = comm->team->members[applicants[i].member].rank->id;
        first_group += !applicants[i].second_group;
    }
    bool stays_inter = comm_is_inter(comm) && !collective->call.merge;
    if (applicants->colour < 0 || (stays_inter && (first_group == 0 || first_group == count)))
        return true;
    struct team *team = team_create(comm->team->job, count, ids, stays_inter ? first_group : 0);
    for (int i = 0; team && i < count; i++)
        call_of(collective, applicants[i].member)->part = &team->comms[i];
    return team != NULL;
}

static bool form_teams(const struct collective *collective, struct applicant *applicants, int *ids)
{
    const struct convene_comm *comm = comm_of(collective);
    for (int member = 0; member < comm->size; member++) {
        const struct collective_call *call = call_of(collective, member);
        bool second_group =
            comm_is_inter(comm) && !call->merge && peers_of(comm, member).first == 0;
        applicants[member] = (struct applicant){call->colour, second_group, call->key, member};
    }
    qsort(applicants, (size_t)comm->size, sizeof *applicants, compare_applicants);
    for (int first = 0, end = 0; first < comm->size; first = end) {
        while (end < comm->size && applicants[end].colour == applicants[first].colour)
            end++;
        if (!form_team(collective, applicants + first, end - first, ids))
            return false;
    }
    return true;
}

/* Either every rank gets its team, or none does. */
static void undo(const struct collective *collective)
{
    int size = comm_of(collective)->size;
    for (int member = 0; member < size; member++) {
        struct collective_call *call = call_of(collective, member);
        call->out_of_memory = true;
        if (call->part && call->part->index != 0)
            call->part = NULL;
    }
    for (int member = 0; member < size; member++) {
        struct collective_call *call = call_of(collective, member);
        if (call->part)
            team_discard(call->part->team);
        call->part = NULL;
    }
}

static void work(struct collective *collective, struct share share)
{
    if (share.index != 0)
        return;
    size_t size = (size_t)comm_of(collective)->size;
    struct applicant *applicants = malloc(size * (sizeof *applicants + sizeof(int)));
    if (!applicants || !form_teams(collective, applicants, (int *)(applicants + size)))
        undo(collective);
    free(applicants);
}

static int finish(struct collective *collective)
{
    struct convene_comm *part = collective->call.part;
    if (collective->call.out_of_memory)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for a new communicator");
    if (part)
        team_adopt(part->team, part->index);
    return CONVENE_OK;
}

const struct engine split_engine = {.plan = plan, .work = work, .finish = finish};
