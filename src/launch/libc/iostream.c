/* std::cin, cout, cerr and clog. Each rank's are built by libstdc++'s own constructors, which are
 * looked up by name so that a C program needs no C++ library. */
#include <dlfcn.h>

#include "launch/process.h"
#include "launch/report.h"

enum { STREAM_BUFFER_BYTES = 128 }; /* at least the size of a stdio_sync_filebuf */

typedef void constructor(void *object, void *argument);

static constructor *construct_buffer, *construct_input, *construct_output;

static void *find(const char *mangled_name)
{
    return dlsym(RTLD_DEFAULT, mangled_name);
}

/* The buffer is never freed, since a standard stream is never destroyed. */
static void *construct_stream(constructor *construct, void *stream, FILE *file)
{
    void *buffer = required(calloc(1, STREAM_BUFFER_BYTES));
    construct_buffer(buffer, file);
    if (stream)
        construct(stream, buffer);
    return buffer;
}

void iostream_start(void)
{
    void (*initialise)(void *) = find("_ZNSt8ios_base4InitC1Ev");
    if (!initialise)
        return;
    construct_buffer = find("_ZN9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEEC1EP8_IO_FILE");
    construct_input = find("_ZNSiC1EPSt15basic_streambufIcSt11char_traitsIcEE");
    construct_output = find("_ZNSoC1EPSt15basic_streambufIcSt11char_traitsIcEE");
    if (!construct_buffer || !construct_input || !construct_output) {
        construct_buffer = NULL; /* it is linked statically, and so is part of each image */
        return;
    }
    initialise(&(char){0});
}

/* These are the ones that shared libraries use. */
void iostream_follow_stdio(void)
{
    if (!construct_buffer)
        return;
    construct_stream(construct_output, find("_ZSt4cout"), stdout);
    construct_stream(construct_output, find("_ZSt4cerr"), stderr);
    construct_stream(construct_output, find("_ZSt4clog"), stderr);
}

void iostream_init(struct process *process)
{
    static const int standard[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, STDERR_FILENO};
    if (!construct_buffer)
        return;
    for (unsigned i = 0; i < array_length(standard); i++)
        process->stdio.stream_buffers[i] = construct_stream(
            i == 0 ? construct_input : construct_output, process_variable(process, OWN_CIN + i),
            process->stdio.files[standard[i]]);
}

/* Without stdio in between, the process's streams would bypass the ranks' outlets. */
static bool own_sync_with_stdio(void)
{
    return true;
}

const struct replacement iostream_replacements[] = {
    REPLACE(_ZNSt8ios_base15sync_with_stdioEb, own_sync_with_stdio),
    {0},
};
