/* Pending operations: completing them in every way there is, and checking what they did. */
#include <inttypes.h>
#include <stdio.h>

#include "step.h"

void expect_in_step(const struct program *program, int number, const char *what, long long got,
                    long long wanted)
{
    if (got == wanted)
        return;
    char claim[128];
    snprintf(claim, sizeof claim, "step %d of program %" PRIu64 " (%s) to follow the model", number,
             program->seed, what);
    case_failed(__FILE__, __LINE__, claim, got, wanted);
}

static void check_buffer(struct program *program, const struct operation *operation,
                         const struct buffer *buffer)
{
    uint64_t digest = mix(mix(program->seed, operation->step), program->id);
    for (int i = 0; i < buffer->length; i++) {
        if (buffer->memory[i] != buffer->expected[i])
            expect_in_step(program, operation->step, operation->name, buffer->memory[i],
                           buffer->expected[i]);
        digest = digest * 33 + buffer->memory[i];
    }
    program->outcome.digest += mix(digest, 0); /* a sum, since operations end in any order */
}

void operation_check(struct program *program, const struct operation *operation)
{
    check_buffer(program, operation, &operation->send);
    check_buffer(program, operation, &operation->recv);
    program->outcome.operations++;
}

static void check_envelope(const struct program *program, const struct operation *operation,
                           const MPI_Status *status)
{
    struct envelope envelope = operation->envelope;
    expect_in_step(program, operation->step, "the source", status->MPI_SOURCE, envelope.source);
    expect_in_step(program, operation->step, "the tag", status->MPI_TAG, envelope.tag);
    expect_in_step(program, operation->step, "the count", count_of(status, CELL), envelope.cells);
}

/* A rank that still reads the buffer will find rubbish. */
static void discard(struct buffer *buffer)
{
    if (buffer->memory)
        explicit_bzero(buffer->memory, (size_t)buffer->capacity * sizeof(cell));
    free(buffer->memory);
    free(buffer->expected);
    buffer->memory = buffer->expected = NULL;
    buffer->capacity = buffer->length = 0;
}

static void end(struct program *program, struct operation *operation, const MPI_Status *status)
{
    operation_check(program, operation);
    if (operation->envelope.is_expected)
        check_envelope(program, operation, status);
    if (operation->form == PERSISTENT)
        MPI_Request_free(operation->request);
    EXPECT(*operation->request == MPI_REQUEST_NULL);
    discard(&operation->send);
    discard(&operation->recv);
    operation->name = NULL;
}

void operation_called(struct program *program, struct operation *operation,
                      const MPI_Status *status)
{
    if (operation->form == BLOCKING)
        end(program, operation, status);
    else if (operation->form == PERSISTENT)
        MPI_Start(operation->request);
}

static void complete_one(struct program *program, struct operation *operation)
{
    MPI_Status status = {0};
    int is_done = true, way = choose(program, 3);
    if (!operation->name)
        return;
    if (way == 0)
        MPI_Test(operation->request, &is_done, &status);
    if (way == 1 &&
        !(program->spares_mpich && operation->form == PERSISTENT)) /* loses the status */
        MPI_Request_get_status(*operation->request, &is_done, MPI_STATUS_IGNORE);
    if (!is_done)
        return;
    if (way > 0)
        MPI_Wait(operation->request, &status);
    end(program, operation, &status);
}

static void complete_any(struct program *program, bool waits)
{
    MPI_Status status;
    int index;
    if (waits)
        MPI_Waitany(MOST_PENDING, program->requests, &index, &status);
    else
        MPI_Testany(MOST_PENDING, program->requests, &index, &(int){0}, &status);
    if (index != MPI_UNDEFINED)
        end(program, &program->operations[index], &status);
}

static void complete_several(struct program *program, bool waits)
{
    MPI_Status statuses[MOST_PENDING];
    int count, indices[MOST_PENDING];
    (waits ? MPI_Waitsome : MPI_Testsome)(MOST_PENDING, program->requests, &count, indices,
                                          statuses);
    for (int i = 0; count != MPI_UNDEFINED && i < count; i++)
        end(program, &program->operations[indices[i]], &statuses[i]);
}

static void complete_every(struct program *program, bool waits)
{
    MPI_Status statuses[MOST_PENDING];
    int are_done = true;
    for (int i = 0; program->spares_mpich && i < MOST_PENDING; i++) /* its MPI_Testall fails */
        waits |= program->operations[i].name && program->operations[i].form == PERSISTENT;
    if (waits)
        MPI_Waitall(MOST_PENDING, program->requests, statuses);
    else
        MPI_Testall(MOST_PENDING, program->requests, &are_done, statuses);
    for (int i = 0; are_done && i < MOST_PENDING; i++)
        if (program->operations[i].name)
            end(program, &program->operations[i], &statuses[i]);
}

void complete_some(struct program *program)
{
    int way = choose(program, 8);
    bool waits = choose(program, 2);
    if (way == 0)
        complete_every(program, waits);
    else if (way < 3)
        complete_several(program, waits);
    else if (way < 5)
        complete_any(program, waits);
    else
        complete_one(program, &program->operations[choose(program, MOST_PENDING)]);
}

void complete_all(struct program *program)
{
    complete_every(program, true);
}

void make_room(struct program *program)
{
    for (;;) {
        int room = 0;
        for (int i = 0; i < MOST_PENDING; i++)
            room += !program->operations[i].name;
        if (room >= MOST_OPERATIONS_IN_STEP)
            return;
        complete_any(program, true);
    }
}

struct operation *operation_begin(struct program *program, enum form form)
{
    int index = 0;
    while (program->operations[index].name)
        index++;
    struct operation *operation = &program->operations[index];
    operation->name = "a message";
    operation->step = program->step;
    operation->form = form;
    operation->request = &program->requests[index];
    operation->envelope.is_expected = false;
    return operation;
}
