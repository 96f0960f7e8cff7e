#include "launch/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void report_lines(const char *lines)
{
    (void)!write(STDERR_FILENO, lines, strlen(lines));
}

void report(const char *format, ...)
{
    char line[1024] = "convene: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);
    line[strlen(line)] = '\n';
    report_lines(line);
}
