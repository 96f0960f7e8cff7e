/* Standard output and error, and the redirecting of all three standard streams.
 *
 * Each rank has streams of its own. printf() and shared libraries use the process's, which pass
 * the text to the rank that is calling. None of them buffers; the rank's outlets do. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio_ext.h>
#include <wchar.h>

#include "launch/process.h"
#include "launch/report.h"

static bool is_terminal;
static FILE *wide_stdout; /* streams made by fopencookie() take no wide characters */

static struct outlet *outlet_of(struct process *process, int standard)
{
    return &process->stdio.outlets[standard - STDOUT_FILENO];
}

static bool is_output(int descriptor)
{
    return descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO;
}

static ssize_t own_write(int descriptor, const void *text, size_t length)
{
    if (!is_output(descriptor) || !this_process)
        return write(descriptor, text, length);
    return outlet_write(outlet_of(this_process, descriptor), text, length) ? (ssize_t)length : -1;
}

static ssize_t write_output(void *standard, const char *text, size_t length)
{
    ssize_t written = own_write((int)(intptr_t)standard, text, length);
    return written < 0 ? 0 : written;
}

static FILE *open_output(int standard)
{
    FILE *file = required(fopencookie((void *)(intptr_t)standard, "w",
                                      (cookie_io_functions_t){.write = write_output}));
    setvbuf(file, NULL, _IONBF, 0);
    file->_fileno = standard; /* for fileno() */
    return file;
}

void stdio_start(void)
{
    is_terminal = isatty(STDOUT_FILENO);
    fflush(stdout);
    setlinebuf(stdout);
    wide_stdout = stdout;
    stdout = open_output(STDOUT_FILENO);
    stderr = open_output(STDERR_FILENO);
}

void stdio_init(struct process *process)
{
    FILE **files = process->stdio.files;
    files[STDIN_FILENO] = input_open(process);
    files[STDIN_FILENO]->_fileno = STDIN_FILENO;
    for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++) {
        outlet_init(outlet_of(process, standard), process->rank, standard);
        files[standard] = open_output(standard);
    }
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        *(FILE **)process_variable(process, (enum libc_variable)standard) = files[standard];
}

void stdio_finish(struct process *process)
{
    outlet_flush(outlet_of(process, STDOUT_FILENO));
    outlet_flush(outlet_of(process, STDERR_FILENO));
}

/* The descriptor that a standard stream stands for, or -1 for any other stream. */
static int standard_of(const FILE *file)
{
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        if (file == process_self()->stdio.files[standard])
            return standard;
    return file == stdout ? STDOUT_FILENO : file == stderr ? STDERR_FILENO : -1;
}

/* Where the rank's standard descriptor really leads. */
static int descriptor_behind(int standard)
{
    struct process *process = process_self();
    return is_output(standard) ? outlet_of(process, standard)->descriptor : process->stdio.input;
}

/* Takes over `descriptor`. */
static void redirect(int standard, int descriptor)
{
    struct process *process = process_self();
    if (process->is_forked) { /* the descriptors are the child's own, and an exec may follow */
        dup2(descriptor, standard);
        close(descriptor);
        descriptor = standard;
    }
    if (is_output(standard)) {
        outlet_redirect(outlet_of(process, standard), descriptor);
        return;
    }
    if (process->stdio.input > STDERR_FILENO)
        close(process->stdio.input);
    process->stdio.input = descriptor;
}

static bool is_standard(int descriptor)
{
    return descriptor >= STDIN_FILENO && descriptor <= STDERR_FILENO;
}

static int own_dup(int descriptor)
{
    int behind = is_standard(descriptor) ? descriptor_behind(descriptor) : descriptor;
    return is_standard(descriptor) && behind < 0 ? open("/dev/null", O_RDONLY) : dup(behind);
}

static int own_dup2(int from, int to)
{
    /* A child of vfork() must leave the rank's memory alone. */
    if (!is_standard(to) || (process_is_child(process_self()) && !process_self()->is_forked))
        return dup2(from, to);
    int duplicate = own_dup(from);
    if (duplicate < 0)
        return -1;
    redirect(to, duplicate);
    return to;
}

static FILE *own_freopen(const char *path, const char *mode, FILE *file)
{
    int standard = standard_of(file);
    if (standard < 0)
        return freopen(path, mode, file);
    if (!path)
        return file;
    FILE *opened = fopen(path, mode);
    if (!opened)
        return NULL;
    bool redirected = own_dup2(fileno(opened), standard) == standard;
    fclose(opened);
    if (standard == STDIN_FILENO) {
        __fpurge(file);
        clearerr(file);
    }
    return redirected ? file : NULL;
}

/* The stream stays, since C++'s streams write to it. */
static int own_fclose(FILE *file)
{
    int standard = standard_of(file);
    if (standard < 0)
        return fclose(file);
    return own_freopen("/dev/null", "r+", file) ? 0 : EOF;
}

/* Half a line is shown at once to someone watching. In a pipe it waits, lest it be cut in two. */
static int own_fflush(FILE *file)
{
    int standard = file ? standard_of(file) : STDOUT_FILENO;
    if (is_output(standard) && (is_terminal || descriptor_behind(standard) != standard))
        outlet_flush(outlet_of(process_self(), standard));
    return fflush(file);
}

static int own_setvbuf(FILE *file, char *buffer, int mode, size_t size)
{
    return is_output(standard_of(file)) ? 0 : setvbuf(file, buffer, mode, size);
}

static void own_setbuffer(FILE *file, char *buffer, size_t size)
{
    own_setvbuf(file, buffer, buffer ? _IOFBF : _IONBF, size);
}

static void own_setbuf(FILE *file, char *buffer)
{
    own_setbuffer(file, buffer, BUFSIZ);
}

static void own_setlinebuf(FILE *file)
{
    own_setvbuf(file, NULL, _IOLBF, 0);
}

static int own_wprintf(const wchar_t *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int count = vfwprintf(wide_stdout, format, arguments);
    va_end(arguments);
    return count;
}

/* What it becomes under _FORTIFY_SOURCE. */
static int own_checked_wprintf(int level, const wchar_t *format, ...)
{
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    int count = vfwprintf(wide_stdout, format, arguments);
    va_end(arguments);
    return count;
}

const struct replacement stdio_replacements[] = {
    REPLACE(write, own_write),
    REPLACE(dup, own_dup),
    REPLACE(dup2, own_dup2),
    REPLACE(freopen, own_freopen),
    REPLACE(freopen64, own_freopen),
    REPLACE(fclose, own_fclose),
    REPLACE(fflush, own_fflush),
    REPLACE(setvbuf, own_setvbuf),
    REPLACE(setbuffer, own_setbuffer),
    REPLACE(setbuf, own_setbuf),
    REPLACE(setlinebuf, own_setlinebuf),
    REPLACE(wprintf, own_wprintf),
    REPLACE(__wprintf_chk, own_checked_wprintf),
    {0},
};
