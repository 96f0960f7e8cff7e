/* Running a native job that is recorded, and reading its files back. */
#ifndef CONVENE_TESTS_TRACE_FILES_H
#define CONVENE_TESTS_TRACE_FILES_H

#include <jansson.h>

#include "support/ranks.h"

enum { MOST_RANKS = 9 };

/* The columns of the page's rows; see src/trace/page/model.js. */
enum {
    CALL_RANK,
    CALL_PLACE,
    CALL_BEGIN,
    CALL_END,
    CALL_AWAITED,
    CALL_WAITED,
    CALL_TROUBLE,
    CALL_TIMES
};
enum { MESSAGE_FROM, MESSAGE_TO, MESSAGE_SENT, MESSAGE_RECEIVED, MESSAGE_TAG, MESSAGE_BYTES };

/* A case whose tests each run in an empty folder. */
TCase *add_case_with_folder(Suite *suite, const char *name);

/* These last until the test ends. */
const char *read_text(const char *path);
json_t *read_json(const char *path);
json_t *read_page(const char *path);

double cell(const json_t *row, size_t column);
const char *text_of(const json_t *object, const char *key);

/* The row of a rank's first call of that name. */
json_t *find_call(const json_t *page, int rank, const char *name);

struct graph {
    long long loads[MOST_RANKS], edges[MOST_RANKS][MOST_RANKS], byte_unit;
};

/* Fails the test unless METIS would accept the file. */
struct graph read_graph(const char *path, int ranks);

#endif
