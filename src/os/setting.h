/* The kernel's settings, from its files under /proc and /sys. */
#ifndef CONVENE_OS_SETTING_H
#define CONVENE_OS_SETTING_H

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Field 0 or 1 of a file of numbers; not positive if the file is missing or says "max". */
static inline long setting_read(const char *folder, const char *name, int field)
{
    char path[PATH_MAX + NAME_MAX], text[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    char *at = fgets(text, sizeof text, file);
    fclose(file);
    if (at && field == 1)
        at = strchr(at, ' ');
    return at ? strtol(at, NULL, 10) : 0;
}

#endif
