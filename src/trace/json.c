#include "trace/json.h"

#include <dlfcn.h>
#include <jansson.h>
#include <pthread.h>

#include "os/error.h"

#define JANSSON_LIBRARY "libjansson.so.4"

#define FOR_EACH_FUNCTION(X) \
    X(json_delete)           \
    X(json_dump_callback)    \
    X(json_string)           \
    X(json_vpack_ex)

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared
#define DECLARE(name) __typeof__(name) *name;
static struct {
    FOR_EACH_FUNCTION(DECLARE)
} jansson;
static char why_not_loaded[256];

static void load(void)
{
    void *library = dlopen(JANSSON_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
#define LOAD(name) &&(jansson.name = (__typeof__(jansson.name))dlsym(library, #name))
    if (!(library FOR_EACH_FUNCTION(LOAD)))
        snprintf(why_not_loaded, sizeof why_not_loaded, "%s", dlerror());
}

int json_writer_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (*why_not_loaded)
        return fail(CONVENE_ERR_FILE, "writing a trace needs the Jansson library: %s",
                    why_not_loaded);
    return CONVENE_OK;
}

struct json_writer json_writer_begin(FILE *file)
{
    fputc('{', file);
    return (struct json_writer){file, "", false};
}

int json_writer_end(struct json_writer *writer)
{
    fputs("}\n", writer->file);
    return writer->has_failed ? fail(CONVENE_ERR_NO_MEMORY, "no memory to write the trace")
                              : CONVENE_OK;
}

/* A "<" can only be in a string. */
static int put_escaped(const char *text, size_t length, void *file)
{
    for (const char *end = text + length; text < end; text++)
        if (*text == '<')
            fputs("\\u003c", file);
        else
            putc_unlocked(*text, file);
    return 0;
}

static void begin_value(struct json_writer *writer, const char *key)
{
    fputs(writer->separator, writer->file);
    if (key)
        fprintf(writer->file, "\"%s\":", key);
    writer->separator = ",\n";
}

void json_write(struct json_writer *writer, const char *key, const char *format, ...)
{
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    va_list arguments;
    va_start(arguments, format);
    json_t *value = jansson.json_vpack_ex(NULL, 0, format, arguments);
    va_end(arguments);
    begin_value(writer, key);
    if (!value || jansson.json_dump_callback(value, put_escaped, writer->file, flags) != 0)
        writer->has_failed = true;
    jansson.json_delete(value);
}

void json_list_begin(struct json_writer *writer, const char *key)
{
    begin_value(writer, key);
    writer->separator = "\n";
    fputc('[', writer->file);
}

void json_list_end(struct json_writer *writer)
{
    writer->separator = ",\n";
    fputc(']', writer->file);
}

void *json_text(const char *first, const char *second)
{
    char *text;
    if (asprintf(&text, "%s%s", first, second) < 0)
        return NULL;
    json_t *string = jansson.json_string(text);
    for (char *at = text; !string && *at; at++)
        if ((unsigned char)*at > 127)
            *at = '?';
    if (!string)
        string = jansson.json_string(text);
    free(text);
    return string;
}
