/* A libFuzzer target: any text is refused with a line number, or is a graph that can be placed.
 * In a build configured with CC=clang CFLAGS='-g -O1 -fsanitize=fuzzer-no-link,address,undefined':
 *
 *     make tests/fuzz/graph && tests/fuzz/graph -only_ascii=1 -max_len=256 -max_total_time=60 */
#include <convene/balance.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void place(const convene_graph *graph, int ranks)
{
    int *placement = calloc(graph->objects + 1, sizeof *placement);
    convene_balance_options options = {.team_size = 2};
    require(placement);
    require(convene_balance_place(graph, ranks, &options, NULL, NULL, placement, NULL) ==
            CONVENE_OK);
    for (size_t v = 0; v < graph->objects; v++)
        require(placement[v] >= 0 && placement[v] < ranks);
    free(placement);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "r");
    require(file);
    convene_graph graph;
    if (convene_graph_read(file, &graph) == CONVENE_OK)
        place(&graph, 1 + (int)(size % 7));
    else
        require(strncmp(convene_error_message(), "line ", 5) == 0);
    convene_graph_free(&graph);
    return fclose(file);
}
