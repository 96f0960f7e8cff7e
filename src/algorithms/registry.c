#include "algorithms/registry.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

#include "algorithms/textbook/textbook.h"
#include "api/arguments.h"

/* Collectives */

static const struct collective_shape shapes[] = {
    {COLL_BARRIER, NO_BLOCK, .recv = NO_BLOCK},
    {COLL_BCAST, NO_BLOCK, ONE_BLOCK, .has_root = true},
    {COLL_GATHER, ONE_BLOCK, BLOCK_PER_RANK, .only_root_receives = true, .has_root = true},
    {COLL_SCATTER, BLOCK_PER_RANK, ONE_BLOCK, .only_root_sends = true, .has_root = true},
    {COLL_ALLGATHER, ONE_BLOCK, .recv = BLOCK_PER_RANK},
    {COLL_ALLTOALL, BLOCK_PER_RANK, .recv = BLOCK_PER_RANK},
    {COLL_REDUCE, ONE_BLOCK, ONE_BLOCK, .only_root_receives = true, .has_root = true,
     .reduces = true},
    {COLL_ALLREDUCE, ONE_BLOCK, ONE_BLOCK, .reduces = true},
    {COLL_SCAN, ONE_BLOCK, ONE_BLOCK, .reduces = true},
};

bool names_match(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "-_");
        b += strspn(b, "-_");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

/* Adds one more of the possible names to this thread's message. */
static void offer(bool is_first, const char *name, const char *suffix)
{
    convene_set_error(CONVENE_ERR_ARGUMENT, "%s%s%s%s", convene_error_message(),
                      is_first ? "; choose from " : ", ", name, suffix);
}

int shape_find(const char *collective, const struct collective_shape **shape)
{
    const char *name = collective + (strncasecmp(collective, "MPI_", 4) == 0 ? 4 : 0);
    for (*shape = shapes; *shape < shapes + array_length(shapes); ++*shape)
        if (names_match(name, collective_name((*shape)->kind)))
            return CONVENE_OK;
    int error = fail_argument("\"%s\" is not a collective that has algorithms", collective);
    for (size_t i = 0; i < array_length(shapes); i++)
        offer(i == 0, collective_name(shapes[i].kind), "");
    return error;
}

const struct collective_shape *shape_of(enum collective_kind kind)
{
    for (size_t i = 0; i < array_length(shapes); i++)
        if (shapes[i].kind == kind)
            return &shapes[i];
    return NULL;
}

static size_t blocks_in(enum blocks_used used, int size)
{
    return used == BLOCK_PER_RANK ? (size_t)size : used == ONE_BLOCK;
}

size_t shape_send_blocks(const struct collective_shape *shape, int size, int rank, int root)
{
    return shape->only_root_sends && rank != root ? 0 : blocks_in(shape->send, size);
}

size_t shape_recv_blocks(const struct collective_shape *shape, int size, int rank, int root)
{
    return shape->only_root_receives && rank != root ? 0 : blocks_in(shape->recv, size);
}

/* Algorithms */

enum { MOST_REGISTERED = 1024 };

#define ALGORITHM_ADDRESS(name) &(name),
static const convene_algorithm *const textbook[] = {FOR_EACH_TEXTBOOK_ALGORITHM(ALGORITHM_ADDRESS)};
enum { TEXTBOOK_LENGTH = sizeof textbook / sizeof(const convene_algorithm *) };

/* Filled from the front, so a reader stops at the first NULL. Writers hold the lock. */
static const convene_algorithm *_Atomic registered[MOST_REGISTERED];
static pthread_mutex_t registering = PTHREAD_MUTEX_INITIALIZER;

const convene_algorithm *convene_algorithm_at(size_t index)
{
    if (index < TEXTBOOK_LENGTH)
        return textbook[index];
    index -= TEXTBOOK_LENGTH;
    return index < MOST_REGISTERED ? atomic_load(&registered[index]) : NULL; /* Partner: add(). */
}

const convene_algorithm *algorithm_next(const struct collective_shape *shape, size_t *index)
{
    for (const convene_algorithm *each; (each = convene_algorithm_at((*index)++));)
        if (names_match(each->collective, collective_name(shape->kind)))
            return each;
    return NULL;
}

static const convene_algorithm *algorithm_named(const struct collective_shape *shape,
                                                const char *name)
{
    size_t index = 0;
    for (const convene_algorithm *each; (each = algorithm_next(shape, &index));)
        if (names_match(each->name, name))
            return each;
    return NULL;
}

static int fail_unknown(const struct collective_shape *shape, const char *name)
{
    int error = fail_argument("%s has no algorithm \"%s\"", collective_name(shape->kind), name);
    size_t index = 0, offered = 0;
    for (const convene_algorithm *each; (each = algorithm_next(shape, &index));)
        offer(offered++ == 0, each->name, each->parameter ? "[:K]" : "");
    return error;
}

static int read_parameter(const char *text, struct choice *choice)
{
    const char *name = choice->algorithm->name;
    if (!choice->algorithm->parameter)
        return fail_argument("the algorithm \"%s\" takes no parameter, but was given \"%s\"", name,
                             text);
    char *end;
    long long value = strtoll(text, &end, 10);
    if (*end || value < 1 || value > INT_MAX)
        return fail_argument("the K of \"%s:K\" is \"%s\", but must be a whole number from 1 to %d",
                             name, text, INT_MAX);
    choice->parameter = (int)value;
    return CONVENE_OK;
}

int choice_find(const struct collective_shape *shape, const char *name, struct choice *choice)
{
    size_t length = strcspn(name, ":");
    char *bare = strndup(name, length);
    if (!bare)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for an algorithm's name");
    choice->algorithm = algorithm_named(shape, bare);
    free(bare);
    if (!choice->algorithm)
        return fail_unknown(shape, name);
    choice->parameter = choice->algorithm->parameter;
    return name[length] ? read_parameter(name + length + 1, choice) : CONVENE_OK;
}

/* Users' algorithms */

int algorithm_validate(const convene_algorithm *algorithm, const struct collective_shape **shape)
{
    TRY(check_pointer(algorithm, "the algorithm"));
    if (!algorithm->collective || !algorithm->name || !algorithm->run)
        return fail_argument("an algorithm needs a `collective`, a `name` and a `run` function");
    const char *end = algorithm->name;
    while (isalnum((unsigned char)*end) || *end == '-' || *end == '_')
        end++;
    if (*end || end == algorithm->name)
        return fail_argument("the name \"%s\" must consist of letters, digits, '-' and '_'",
                             algorithm->name);
    return shape_find(algorithm->collective, shape);
}

static int add(const struct collective_shape *shape, const convene_algorithm *algorithm)
{
    const convene_algorithm *namesake = algorithm_named(shape, algorithm->name);
    if (namesake == algorithm)
        return CONVENE_OK;
    if (namesake)
        return fail_argument("%s already has an algorithm \"%s\"", namesake->collective,
                             namesake->name);
    for (size_t i = 0; i < MOST_REGISTERED; i++)
        if (!atomic_load(&registered[i])) {
            atomic_store(&registered[i], algorithm); /* Partner: convene_algorithm_at(). */
            return CONVENE_OK;
        }
    return fail_argument("at most %d algorithms can be registered", MOST_REGISTERED);
}

int convene_algorithm_register(const convene_algorithm *algorithm)
{
    const struct collective_shape *shape;
    int error = algorithm_validate(algorithm, &shape);
    if (!error) {
        pthread_mutex_lock(&registering);
        error = add(shape, algorithm);
        pthread_mutex_unlock(&registering);
    }
    return named(__func__, error);
}
