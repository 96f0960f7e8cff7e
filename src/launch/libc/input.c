/* Standard input. Rank 0 reads the job's, and the others find its end. */
#include <stdarg.h>

#include "launch/explore.h"
#include "launch/process.h"
#include "launch/report.h"

static ssize_t read_input(void *cookie, char *buffer, size_t capacity)
{
    struct process *process = cookie;
    if (process->stdio.input < 0)
        return 0;
    if (isatty(process->stdio.input))
        stdio_finish(process); /* show the prompt */
    return explore_read(process->stdio.input, buffer, capacity);
}

static int seek_input(void *cookie, off64_t *offset, int whence)
{
    struct process *process = cookie;
    *offset = process->stdio.input < 0 ? 0 : lseek(process->stdio.input, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

FILE *input_open(struct process *process)
{
    process->stdio.input = process->rank == 0 ? STDIN_FILENO : -1;
    return required(
        fopencookie(process, "r", (cookie_io_functions_t){.read = read_input, .seek = seek_input}));
}

static ssize_t own_read(int descriptor, void *buffer, size_t capacity)
{
    if (descriptor == STDIN_FILENO && !process_self()->is_forked)
        return read_input(process_self(), buffer, capacity);
    return read(descriptor, buffer, capacity);
}

static FILE *own_stdin(void)
{
    return *(FILE **)process_variable(process_self(), OWN_STDIN);
}

static int own_getchar(void)
{
    return getc(own_stdin());
}

/* Each edition of C has its own scanf(). They differ only in reading "%as" and "0b1". */
static int own_vscanf(const char *format, va_list arguments)
{
    return vfscanf(own_stdin(), format, arguments);
}

static int own_scanf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int count = own_vscanf(format, arguments);
    va_end(arguments);
    return count;
}

const struct replacement input_replacements[] = {
    REPLACE(read, own_read),
    REPLACE(getchar, own_getchar),
    REPLACE(getchar_unlocked, own_getchar),
    REPLACE(scanf, own_scanf),
    REPLACE(vscanf, own_vscanf),
    REPLACE(__isoc99_scanf, own_scanf),
    REPLACE(__isoc99_vscanf, own_vscanf),
    REPLACE(__isoc23_scanf, own_scanf),
    REPLACE(__isoc23_vscanf, own_vscanf),
    {0},
};
