/* Reads METIS graph files: a header "vertices edges [format [weights]]", then one line a vertex. */
#include "balance/common.h"

#include <errno.h>
#include <inttypes.h>

enum { MOST_QUOTED = 24 };

struct vertex {
    size_t line;
    size_t first_edge; /* its edges that no earlier vertex listed, sorted by `to` */
};

struct reader {
    FILE *file;
    char *text;
    size_t text_capacity;
    size_t line;
    const char *at, *end; /* what is left of the line */
    bool only_returns;    /* lines end in CR alone, so the file reads as one line */

    size_t header_line;
    uint64_t vertices_stated, edges_stated;
    bool has_sizes, has_edge_weights;
    uint64_t weights_per_vertex;

    struct vertex *vertices;
    double *loads;
    convene_edge *edges;
    size_t vertex_count, vertex_capacity, load_capacity, edge_count, edge_capacity;
    size_t edge_ends;   /* neighbours listed so far */
    size_t first_blank; /* the first blank line that was taken for a vertex, or 0 */
};

#define malformed(reader, format, ...) refuse("line %zu: " format, (reader)->line, ##__VA_ARGS__)

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Skips spaces. A comment runs from % to the end of its line. */
static bool at_line_end(struct reader *reader)
{
    while (reader->at < reader->end && is_space(*reader->at))
        reader->at++;
    return reader->at == reader->end || *reader->at == '%';
}

/* Goes to the next line that is not a comment. False at the end of the file, or on an error. */
static bool next_line(struct reader *reader, bool skip_blank)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    for (ssize_t length;
         (length = getline(&reader->text, &reader->text_capacity, reader->file)) >= 0;) {
        reader->at = reader->text;
        reader->end = reader->text + length;
        if (++reader->line == 1) {
            reader->at += strncmp(reader->at, byte_order_mark, 3) == 0 ? 3 : 0;
            reader->only_returns = reader->end[-1] != '\n' && strchr(reader->at, '\r');
        }
        if (!at_line_end(reader) || (reader->at == reader->end && !skip_blank))
            return true;
    }
    return false;
}

static COLD int refuse_word(const struct reader *reader, const char *what, const char *fault)
{
    char word[MOST_QUOTED + 1] = "";
    for (size_t i = 0; i < MOST_QUOTED && reader->at + i < reader->end; i++) {
        char c = reader->at[i];
        if (is_space(c))
            break;
        if (c == '\0')
            return malformed(reader, "there is a zero byte; a graph file is ASCII or UTF-8 text");
        word[i] = (char)(c > ' ' && c <= '~' ? c : '?');
    }
    return malformed(reader, "%s is \"%s\", which %s", what, word, fault);
}

static int read_number(struct reader *reader, const char *what, uint64_t *number)
{
    if (at_line_end(reader))
        return malformed(reader, "%s is missing", what);
    uint64_t value = 0;
    const char *digit = reader->at;
    for (; digit < reader->end && *digit >= '0' && *digit <= '9'; digit++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *digit - '0', &value))
            return refuse_word(reader, what, "does not fit in 64 bits");
    if (digit < reader->end && !is_space(*digit) && *digit != '%')
        return refuse_word(reader, what, "is not a whole number of 0 or more");
    reader->at = digit;
    *number = value;
    return CONVENE_OK;
}

static int read_format(struct reader *reader)
{
    uint64_t format = 0, weights = 0;
    int error = at_line_end(reader) ? CONVENE_OK : read_number(reader, "the format", &format);
    if (!error && !at_line_end(reader))
        error = read_number(reader, "the number of weights per vertex", &weights);
    if (error)
        return error;
    if (!at_line_end(reader))
        return malformed(reader, "the header has more than four fields");
    if (format > 111 || format % 10 > 1 || format / 10 % 10 > 1)
        return malformed(reader, "the format is %" PRIu64 ", not up to three digits 0 or 1",
                         format);
    bool has_weights = format / 10 % 10;
    if (weights > 0 && !has_weights)
        return malformed(reader, "the header counts vertex weights, but its format has none");
    reader->has_sizes = format / 100;
    reader->has_edge_weights = format % 10;
    reader->weights_per_vertex = weights > 0 ? weights : has_weights;
    return CONVENE_OK;
}

static int read_header(struct reader *reader)
{
    if (!next_line(reader, true))
        return refuse("line %zu: the file ends before its header", reader->line + 1);
    reader->header_line = reader->line;
    int error = read_number(reader, "the number of vertices", &reader->vertices_stated);
    if (!error)
        error = read_number(reader, "the number of edges", &reader->edges_stated);
    if (error)
        return error;
    if (reader->vertices_stated > CONVENE_MAX_OBJECTS || reader->edges_stated > CONVENE_MAX_EDGES)
        return malformed(reader, "a graph may have at most %d vertices and %d edges",
                         CONVENE_MAX_OBJECTS, CONVENE_MAX_EDGES);
    return read_format(reader);
}

static int read_load(struct reader *reader, double *load)
{
    uint64_t number = 0;
    int error = reader->has_sizes ? read_number(reader, "the vertex size", &number) : CONVENE_OK;
    *load = reader->weights_per_vertex == 0;
    for (uint64_t i = 0; !error && i < reader->weights_per_vertex; i++) {
        error = read_number(reader, "the vertex weight", &number);
        *load += (double)number;
    }
    return error;
}

static int read_edge(struct reader *reader, size_t from)
{
    uint64_t to, bytes = 1;
    int error = read_number(reader, "a neighbour", &to);
    if (!error && reader->has_edge_weights)
        error = read_number(reader, "an edge weight", &bytes);
    if (error)
        return error;
    if (to < 1 || to > reader->vertices_stated)
        return malformed(
            reader, "vertex %zu has the neighbour %" PRIu64 ", but the vertices are 1 to %" PRIu64,
            from + 1, to, reader->vertices_stated);
    if (to == from + 1)
        return malformed(reader, "vertex %zu has itself as a neighbour", from + 1);
    convene_edge *edges =
        grown(reader->edges, &reader->edge_capacity, reader->edge_count + 1, sizeof *edges);
    if (!edges)
        return out_of_memory();
    reader->edges = edges;
    edges[reader->edge_count++] = (convene_edge){from, (size_t)to - 1, bytes};
    reader->edge_ends++;
    return CONVENE_OK;
}

static int by_neighbour(const void *left, const void *right)
{
    return compare(((const convene_edge *)left)->to, ((const convene_edge *)right)->to);
}

/* The same edge as its other end listed it, or NULL. */
static convene_edge *find_reverse(const struct reader *reader, const convene_edge *edge)
{
    if (edge->to > edge->from)
        return NULL;
    const struct vertex *other = &reader->vertices[edge->to];
    return bsearch(&(convene_edge){.to = edge->from}, reader->edges + other->first_edge,
                   other[1].first_edge - other->first_edge, sizeof *edge, by_neighbour);
}

static int sort_edges(struct reader *reader, convene_edge *edges, size_t count)
{
    size_t sorted = 1;
    while (sorted < count && edges[sorted - 1].to < edges[sorted].to)
        sorted++;
    if (sorted >= count)
        return CONVENE_OK;
    qsort(edges, count, sizeof *edges, by_neighbour);
    for (size_t e = 1; e < count; e++)
        if (edges[e - 1].to == edges[e].to)
            return malformed(reader, "vertex %zu has the neighbour %zu twice", edges[e].from + 1,
                             edges[e].to + 1);
    return CONVENE_OK;
}

/* Of the edges from `first` on, drops those that their other end has already listed. */
static int keep_new_edges(struct reader *reader, size_t first)
{
    size_t end = reader->edge_count;
    int error = first < end ? sort_edges(reader, reader->edges + first, end - first) : CONVENE_OK;
    reader->edge_count = first;
    for (size_t e = first; !error && e < end; e++) {
        convene_edge edge = reader->edges[e], *reverse = find_reverse(reader, &edge);
        if (!reverse)
            reader->edges[reader->edge_count++] = edge;
        else if (reverse->bytes == 0)
            reverse->bytes = edge.bytes;
        else if (edge.bytes != 0 && edge.bytes != reverse->bytes)
            error = malformed(reader,
                              "the edge between vertices %zu and %zu weighs %" PRIu64
                              " here but %" PRIu64 " on line %zu",
                              edge.from + 1, edge.to + 1, edge.bytes, reverse->bytes,
                              reader->vertices[edge.to].line);
    }
    return error;
}

static int read_vertex(struct reader *reader)
{
    size_t v = reader->vertex_count++, first_edge = reader->edge_count;
    struct vertex *vertices =
        grown(reader->vertices, &reader->vertex_capacity, v + 1, sizeof *vertices);
    if (!vertices)
        return out_of_memory();
    reader->vertices = vertices;
    vertices[v] = (struct vertex){reader->line, first_edge};
    double *loads = grown(reader->loads, &reader->load_capacity, v + 1, sizeof *loads);
    if (!loads)
        return out_of_memory();
    reader->loads = loads;

    if (!reader->first_blank && at_line_end(reader))
        reader->first_blank = reader->line;
    int error = read_load(reader, &loads[v]);
    while (!error && !at_line_end(reader))
        error = read_edge(reader, v);
    return error ? error : keep_new_edges(reader, first_edge);
}

static int read_vertices(struct reader *reader)
{
    /* A blank line is a vertex without neighbours, unless every vertex needs a number. */
    bool skip_blank = reader->has_sizes || reader->weights_per_vertex > 0;
    while (reader->vertex_count < reader->vertices_stated) {
        if (!next_line(reader, skip_blank))
            return malformed(reader, "the file ends after %zu of its %" PRIu64 " vertices",
                             reader->vertex_count, reader->vertices_stated);
        int error = read_vertex(reader);
        if (error)
            return error;
    }
    if (next_line(reader, true))
        return malformed(reader, "there are more vertices than the %" PRIu64 " in the header",
                         reader->vertices_stated);
    /* An edge that only one end lists may have been counted as one or as a half. */
    if (reader->edge_count != reader->edges_stated && reader->edge_ends != 2 * reader->edges_stated)
        return refuse("line %zu: the header says %" PRIu64 " edges, but the file has %zu",
                      reader->header_line, reader->edges_stated, reader->edge_count);
    return CONVENE_OK;
}

static int read_graph(struct reader *reader)
{
    errno = 0;
    int error = read_header(reader);
    if (!error)
        error = read_vertices(reader);
    if (ferror(reader->file))
        return refuse("the file cannot be read: %m");
    if (error && errno == ENOMEM)
        return out_of_memory();
    if (error && reader->only_returns)
        return refuse("line 1: lines end in CR alone; save the file with LF or CRLF");
    if (error && reader->first_blank)
        return refuse("%s (the blank line %zu counts as a vertex without neighbours)",
                      convene_error_message(), reader->first_blank);
    return error;
}

int convene_graph_read(FILE *file, convene_graph *graph)
{
    if (!file || !graph)
        return refuse("the file or the graph is NULL");
    struct reader reader = {.file = file};
    int error = read_graph(&reader);
    free(reader.text);
    free(reader.vertices);
    *graph = (convene_graph){reader.vertex_count, reader.loads, reader.edge_count, reader.edges};
    if (error)
        convene_graph_free(graph);
    return error;
}

void convene_graph_free(convene_graph *graph)
{
    if (!graph)
        return;
    free((void *)graph->loads);
    free((void *)graph->edges);
    *graph = (convene_graph){0};
}
