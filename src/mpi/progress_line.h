/* Shows on a terminal how far an exploration has come. Elsewhere it writes nothing. */
#ifndef CONVENE_MPI_PROGRESS_LINE_H
#define CONVENE_MPI_PROGRESS_LINE_H

#include "job/trials.h"

/* Starts as zero. */
struct progress_line {
    int64_t updated;
    bool is_shown;
};

/* Call before each run. */
void progress_line_show(struct progress_line *line, const struct trials *trials);

void progress_line_clear(struct progress_line *line);

#endif
