/* Writes one JSON object, a value at a time, so that a long trace is never in memory as JSON. The
 * values go through Jansson, which is loaded only by a job that is traced. */
#ifndef CONVENE_TRACE_JSON_H
#define CONVENE_TRACE_JSON_H

#include <stdbool.h>
#include <stdio.h>

struct json_writer {
    FILE *file;
    const char *separator; /* due before the next value */
    bool has_failed;
};

/* Must succeed before anything else here is used. */
int json_writer_load(void);

struct json_writer json_writer_begin(FILE *file);
int json_writer_end(struct json_writer *writer);

/* A member of the object or, with a NULL `key`, an item of the open list. `format` and what follows
 * are as for json_pack(). No "<" is written, so the text is safe inside a page's script element. */
void json_write(struct json_writer *writer, const char *key, const char *format, ...);

void json_list_begin(struct json_writer *writer, const char *key);
void json_list_end(struct json_writer *writer);

/* For the format "o": two texts joined, which need not be UTF-8. */
void *json_text(const char *first, const char *second);

#endif
