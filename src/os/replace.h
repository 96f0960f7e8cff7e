/* Writing a file so that the old one survives if the new one cannot be finished. */
#ifndef CONVENE_OS_REPLACE_H
#define CONVENE_OS_REPLACE_H

#include <stdio.h>

/* Makes sure that `name` can be written, and gives a path to it, from malloc, that holds even if
 * the working directory changes. */
int replace_prepare(const char *name, char **path);

/* `print` returns an error code, but need not look for errors of the stream. */
int replace_file(const char *path, int (*print)(FILE *file, const void *subject),
                 const void *subject);

#endif
