/* convene-run's arguments, one a line, are refused or give a command that is among them. The
 * linker's --wrap brings its ways out back here, and keeps it from changing directory or
 * opening files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include "fuzz.h"
#include "tools/run/options.h"

static jmp_buf way_out;
static bool is_parsing;

_Noreturn void __real_exit(int status), __wrap_exit(int status);
_Noreturn void __wrap_errx(int status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void __wrap_err(int status, const char *format, ...)
    __attribute__((alias("__wrap_errx")));
int __wrap_chdir(const char *path);
FILE *__real_fopen(const char *path, const char *mode);
FILE *__wrap_fopen(const char *path, const char *mode);

void __wrap_exit(int status)
{
    if (is_parsing)
        longjmp(way_out, 1);
    __real_exit(status);
}

void __wrap_errx(int status, const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    assert(status != EXIT_SUCCESS && length > 0);
    __wrap_exit(status);
}

int __wrap_chdir(const char *path)
{
    return *path ? 0 : -1;
}

/* A file holds its own name. */
FILE *__wrap_fopen(const char *path, const char *mode)
{
    return is_parsing ? fmemopen((char *)path, strlen(path), "r") : __real_fopen(path, mode);
}

static void parse(char **words, size_t count)
{
    is_parsing = true;
    if (!setjmp(way_out)) {
        char **command = options_apply(words);
        assert(command >= words && command <= words + count);
    }
    is_parsing = false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), **words = calloc(size + 2, sizeof *words);
    assert(text && words);
    size_t count = 0;
    for (char *rest = text; rest;)
        words[count++] = strsep(&rest, "\n");
    parse(words, count);
    clearenv();
    free(words);
    free(text);
    return 0;
}
