/* Any text is refused with a line number, or is a graph that can be placed. */
#include <convene/balance.h>

#include "fuzz.h"

static void place(const convene_graph *graph, int ranks)
{
    int *placement = calloc(graph->objects + 1, sizeof *placement);
    convene_balance_options options = {.team_size = 2};
    assert(placement);
    int error = convene_balance_place(graph, ranks, &options, NULL, NULL, placement, NULL);
    assert(!error);
    for (size_t v = 0; v < graph->objects; v++)
        assert(placement[v] >= 0 && placement[v] < ranks);
    free(placement);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "r");
    assert(file);
    convene_graph graph;
    if (convene_graph_read(file, &graph) == CONVENE_OK)
        place(&graph, 1 + (int)(size % 7));
    else
        assert(strncmp(convene_error_message(), "line ", 5) == 0);
    convene_graph_free(&graph);
    return fclose(file);
}
