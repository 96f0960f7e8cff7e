/* convene_graph_read() on good and malformed files. */
#include <convene/balance.h>

#include "os/compiler.h"
#include "support/suite.h"

#include <inttypes.h>

/* The graph in `text` as "LOAD... | LOW-HIGH:BYTES...", or the error. */
static const char *describe(const char *text)
{
    static char description[256];
    FILE *file = fmemopen((void *)text, strlen(text), "r");
    convene_graph graph;
    int error = convene_graph_read(file, &graph);
    ck_assert_int_eq(fclose(file), 0);
    if (error) {
        ck_assert_int_eq(error, CONVENE_ERR_ARGUMENT);
        ck_assert(graph.objects == 0 && !graph.loads && !graph.edges);
        return convene_error_message();
    }
    char *end = description;
    for (size_t v = 0; v < graph.objects; v++)
        end += sprintf(end, "%g ", graph.loads[v]);
    end = stpcpy(end, "|");
    for (size_t e = 0; e < graph.edge_count; e++) {
        convene_edge edge = graph.edges[e];
        end += sprintf(end, " %zu-%zu:%" PRIu64, min_size(edge.from, edge.to),
                       max_size(edge.from, edge.to), edge.bytes);
    }
    convene_graph_free(&graph);
    return description;
}

static const struct {
    const char *text, *expected;
} files[] = {
    {"0 0\n", "|"},
    {"3 2\n2\n1 3\n2\n", "1 1 1 | 0-1:1 1-2:1"},
    {"\xef\xbb\xbf% made by hand\r\n\r\n 3\t2 \r\n2 % end\r\n%\r\n3  1\r\n2\r\n\r\n",
     "1 1 1 | 0-1:1 1-2:1"},
    {"3 1\n3\n\n1", "1 1 1 | 0-2:1"},
    {"2 1 1\n2 7\n1 7\n", "1 1 | 0-1:7"},
    {"2 1 10\n4 2\n\n0 1\n", "4 0 | 0-1:1"},
    {"2 1 011\n4 2 1099511627776\n5 1 1099511627776\n", "4 5 | 0-1:1099511627776"},
    {"2 1 111 2\n9 1 2 2 7\n9 3 4 1 7\n", "3 7 | 0-1:7"},
    {"3 2\n2\n\n1\n", "1 1 1 | 0-1:1 0-2:1"},
    {"3 1\n2\n3\n\n", "1 1 1 | 0-1:1 1-2:1"},
    {"2 1 1\n2 0\n1 5\n", "1 1 | 0-1:5"},

    {"% only this\n", "line 2: the file ends before its header"},
    {"2 1\r2\r1\r", "line 1: lines end in CR alone; save the file with LF or CRLF"},
    {"3\n", "line 1: the number of edges is missing"},
    {"3,2\n",
     "line 1: the number of vertices is \"3,2\", which is not a whole number of 0 or more"},
    {"999999999 0\n", "line 1: a graph may have at most 268435456 vertices and 268435456 edges"},
    {"1 0 2\n", "line 1: the format is 2, not up to three digits 0 or 1"},
    {"1 0 1 1\n", "line 1: the header counts vertex weights, but its format has none"},
    {"1 0 10 1 1\n", "line 1: the header has more than four fields"},
    {"200000000 0 10\n1\n", "line 2: the file ends after 1 of its 200000000 vertices"},
    {"2 1\n2\n1\n1\n", "line 4: there are more vertices than the 2 in the header"},
    {"%\n2 3\n2\n1\n", "line 2: the header says 3 edges, but the file has 1"},
    {"2 1\n0\n1\n", "line 2: vertex 1 has the neighbour 0, but the vertices are 1 to 2"},
    {"2 1\n2\n3\n", "line 3: vertex 2 has the neighbour 3, but the vertices are 1 to 2"},
    {"3 2\n2 3 2\n1\n1\n", "line 2: vertex 1 has the neighbour 2 twice"},
    {"2 1 1\n2\n1 1\n", "line 2: an edge weight is missing"},
    {"2 1 1\n2 5\n1 6\n",
     "line 3: the edge between vertices 2 and 1 weighs 6 here but 5 on line 2"},
    {"1 0 10\n-1\n",
     "line 2: the vertex weight is \"-1\", which is not a whole number of 0 or more"},
    {"1 0 10\n18446744073709551616\n",
     "line 2: the vertex weight is \"18446744073709551616\", which does not fit in 64 bits"},
    {"2 1\n\n2\n1\n", "line 3: vertex 2 has itself as a neighbour (the blank line 2 counts as a "
                      "vertex without neighbours)"},
};

START_TEST(a_file_gives_its_graph_or_the_line_and_cause_of_its_fault)
{
    ck_assert_str_eq(describe(files[_i].text), files[_i].expected);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("read");
    tcase_add_loop_test(tests, a_file_gives_its_graph_or_the_line_and_cause_of_its_fault, 0,
                        array_length(files));
    Suite *suite = suite_create("balance");
    suite_add_tcase(suite, tests);
    return suite;
}
