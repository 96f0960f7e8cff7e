#include "mpi/progress_line.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "os/clock.h"

enum { NANOSECONDS_PER_UPDATE = 100 * 1000 * 1000 };

#define ERASE_LINE "\r\033[K"

void progress_line_show(struct progress_line *line, const struct trials *trials)
{
    const convene_options *options = &trials->options;
    if (!options->explore || clock_now() - line->updated < NANOSECONDS_PER_UPDATE)
        return;
    line->updated = clock_now();
    line->is_shown = isatty(STDERR_FILENO);
    if (line->is_shown)
        dprintf(STDERR_FILENO, ERASE_LINE "convene: schedule %" PRIu64 " of %" PRIu64,
                trials->seeds, options->explore);
}

void progress_line_clear(struct progress_line *line)
{
    if (line->is_shown)
        dprintf(STDERR_FILENO, ERASE_LINE);
}
