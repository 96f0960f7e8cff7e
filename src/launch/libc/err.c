/* err() and its kin, which would otherwise reach the real exit() and end every rank. */
#include <err.h>
#include <stdarg.h>

#include "launch/process.h"

static _Noreturn void own_verr(int status, const char *format, va_list arguments)
{
    vwarn(format, arguments);
    exit_process(status);
}

static _Noreturn void own_verrx(int status, const char *format, va_list arguments)
{
    vwarnx(format, arguments);
    exit_process(status);
}

static _Noreturn void own_err(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    own_verr(status, format, arguments);
}

static _Noreturn void own_errx(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    own_verrx(status, format, arguments);
}

const struct replacement err_replacements[] = {
    REPLACE(err, own_err),
    REPLACE(errx, own_errx),
    REPLACE(verr, own_verr),
    REPLACE(verrx, own_verrx),
    {0},
};
