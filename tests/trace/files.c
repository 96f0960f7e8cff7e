#include "trace/files.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[64];
static json_t *kept;

static void enter_folder(void)
{
    snprintf(folder, sizeof folder, P_tmpdir "/convene-trace-XXXXXX");
    EXPECT(mkdtemp(folder) && chdir(folder) == 0);
    kept = json_array();
}

static void remove_folder(void)
{
    glob_t found = {0};
    glob("*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        remove(found.gl_pathv[i]);
    globfree(&found);
    rmdir(folder);
    json_decref(kept);
}

TCase *add_case_with_folder(Suite *suite, const char *name)
{
    TCase *tests = add_case(suite, name);
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    return tests;
}

static json_t *keep(json_t *value)
{
    EXPECT(json_array_append_new(kept, value) == 0);
    return value;
}

const char *read_text(const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    EXPECT_THAT(file && getdelim(&text, &(size_t){0}, '\0', file) > 0, "cannot read %s", path);
    fclose(file);
    json_t *string = keep(json_string(text));
    free(text);
    return json_string_value(string);
}

json_t *read_json(const char *path)
{
    return keep(json_load_file(path, JSON_REJECT_DUPLICATES, NULL));
}

json_t *read_page(const char *path)
{
    static const char opening[] = "<script type=\"application/json\" id=\"trace\">";
    const char *data = strstr(read_text(path), opening);
    EXPECT(data);
    data += strlen(opening);
    EXPECT(strcmp(data + strcspn(data, "<"), "</script>\n") == 0);
    return keep(json_loadb(data, strcspn(data, "<"), JSON_REJECT_DUPLICATES, NULL));
}

double cell(const json_t *row, size_t column)
{
    EXPECT(json_is_number(json_array_get(row, column)));
    return json_number_value(json_array_get(row, column));
}

const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    EXPECT_THAT(text, "there is no text \"%s\"", key);
    return text;
}

json_t *find_call(const json_t *page, int rank, const char *name)
{
    const json_t *calls = json_object_get(page, "calls"), *labels = json_object_get(page, "labels");
    for (size_t i = 0; i < json_array_size(calls); i++) {
        json_t *call = json_array_get(calls, i);
        const json_t *place = json_array_get(labels, (size_t)cell(call, CALL_PLACE));
        if (cell(call, CALL_RANK) == rank && strcmp(text_of(place, "name"), name) == 0)
            return call;
    }
    rank_failed(__FILE__, __LINE__, "rank %d has no call of %s", rank, name);
}

static long long next_positive(char **text)
{
    long long number = strtoll(*text, text, 10);
    EXPECT(number > 0);
    return number;
}

struct graph read_graph(const char *path, int ranks)
{
    static const char version[] = "% convene traffic, format 1\n", unit[] = "ways, in units of";
    struct graph graph = {0};
    char *text = (char *)read_text(path), *at = strstr(text, unit);
    EXPECT(strncmp(text, version, strlen(version)) == 0 && at);
    graph.byte_unit = strtoll(at + strlen(unit), NULL, 10);
    while (*text == '%')
        text += strcspn(text, "\n") + 1;
    EXPECT(next_positive(&text) == ranks);
    long long ends = 2 * next_positive(&text), loads = 0, weights = 0;
    EXPECT(strncmp(text, " 011\n", 5) == 0);
    text += 5;
    for (int a = 0; a < ranks; a++) {
        loads += graph.loads[a] = next_positive(&text);
        for (; *text != '\n'; ends--) {
            long long b = next_positive(&text) - 1;
            EXPECT(b < ranks && b != a && !graph.edges[a][b]);
            weights += graph.edges[a][b] = next_positive(&text);
        }
        for (int b = 0; b < a; b++)
            EXPECT(graph.edges[a][b] == graph.edges[b][a]);
    }
    EXPECT(ends == 0 && !text[1] && loads <= INT32_MAX && weights <= INT32_MAX);
    return graph;
}
