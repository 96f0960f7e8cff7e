/* Reading the option `algorithm`. */
#include "algorithms/choose.h"

#include "api/arguments.h"
#include "coll/substitute.h"

/* Blanks separate too, but are allowed around the '='. */
static const char separators[] = ",= \t\r\n";

static int read_choices(char *text, struct substitutes *substitutes)
{
    char *rest;
    for (const char *collective = strtok_r(text, separators, &rest); collective;
         collective = strtok_r(NULL, separators, &rest)) {
        const char *name = strtok_r(NULL, separators, &rest);
        if (!name)
            return fail_argument(
                "write COLLECTIVE=NAME, such as allreduce=ring, and not just \"%s\"", collective);
        const struct collective_shape *shape;
        TRY(shape_find(collective, &shape));
        TRY(choice_find(shape, name, &substitutes->choices[shape->kind]));
    }
    return CONVENE_OK;
}

/* The engines send no messages, so a virtual clock could not time them. */
static void choose_defaults(struct substitutes *substitutes)
{
    for (size_t kind = 0; kind < array_length(substitutes->choices); kind++) {
        const struct collective_shape *shape = shape_of((enum collective_kind)kind);
        size_t index = 0;
        if (shape)
            substitutes->choices[kind].algorithm = algorithm_next(shape, &index);
    }
}

int substitutes_choose(struct job *job)
{
    char text[sizeof job->options.algorithm + 1] = "";
    memcpy(text, job->options.algorithm, sizeof job->options.algorithm);
    if (!*text && !job->clock)
        return CONVENE_OK;
    if (!(job->substitutes = calloc(1, sizeof *job->substitutes)))
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for the choice of algorithms");
    if (job->clock)
        choose_defaults(job->substitutes);
    return read_choices(text, job->substitutes);
}
