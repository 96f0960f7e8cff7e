/* Text of any length, written with stdio. */
#ifndef CONVENE_OS_TEXT_H
#define CONVENE_OS_TEXT_H

#include <stdbool.h>
#include <stdio.h>

struct text {
    FILE *file;
    char *string;
    size_t length;
};

/* False without memory. */
static inline bool text_open(struct text *text)
{
    text->string = NULL;
    text->file = open_memstream(&text->string, &text->length);
    return text->file != NULL;
}

/* Gives what was written, from malloc, or NULL if memory ran out at any point. */
static inline char *text_close(struct text *text)
{
    if (text->file)
        fclose(text->file);
    return text->string;
}

#endif
