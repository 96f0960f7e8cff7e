#include "tools/market_screen.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <strings.h>

#include "os/compiler.h"

enum { BANNER_WORDS = 5, LONGEST_NUMBER = 256 };
#define BLANKS " \t\r\n\v\f"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LARGEST_VALUE 1e308 /* CHOLMOD takes this for infinity */

enum format { COORDINATE, ARRAY };
enum field { REAL, INTEGER, PATTERN, DOUBLE, UNSIGNED_INTEGER };
enum symmetry { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN };
static const char *const formats[] = {"coordinate", "array", NULL};
static const char *const fields[] = {"real",   "integer",          "pattern",
                                     "double", "unsigned-integer", NULL};
static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                         NULL};

struct screen {
    struct market_text *result;
    FILE *copy;
    size_t line_number;
    char *words[BANNER_WORDS];
    size_t word_count; /* may exceed what `words` holds */

    bool have_banner, have_size;
    int format, field, symmetry;
    size_t promised, seen; /* entries */
    bool seen_above, seen_below;
};

PRINTF_LIKE(2, 3) static void complain(const struct screen *s, const char *format, ...)
{
    char problem[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    warnx("%s:%zu: %s", s->result->path, max_size(s->line_number, 1), problem);
}

#define reject(s, ...) (complain(s, __VA_ARGS__), false)

static void split(struct screen *s, char *line)
{
    s->word_count = 0;
    for (char *rest, *word = strtok_r(line, BLANKS, &rest); word;
         word = strtok_r(NULL, BLANKS, &rest), s->word_count++)
        if (s->word_count < BANNER_WORDS)
            s->words[s->word_count] = word;
}

static int find_word(const char *word, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(word, choices[i]) == 0)
            return i;
    return -1;
}

static bool take_banner(struct screen *s)
{
    if (s->word_count != BANNER_WORDS || strcasecmp(s->words[1], "matrix") != 0)
        return reject(s, "the banner must be '%%%%MatrixMarket matrix FORMAT FIELD SYMMETRY' on a "
                         "line of its own");
    if ((s->format = find_word(s->words[2], formats)) < 0)
        return reject(s, "the format must be coordinate or array, not '%.40s'", s->words[2]);
    if ((s->field = find_word(s->words[3], fields)) < 0)
        return reject(s, "the field must be real, integer or pattern, not '%.40s'", s->words[3]);
    if ((s->symmetry = find_word(s->words[4], symmetries)) < 0)
        return reject(s, "the symmetry must be general, symmetric or skew-symmetric, not '%.40s'",
                      s->words[4]);
    if (s->field == PATTERN && (s->format == ARRAY || s->symmetry == SKEW_SYMMETRIC))
        return reject(s, "a pattern can be neither an array nor skew-symmetric");
    fprintf(s->copy, "%%%%MatrixMarket matrix %s %s %s\n", formats[s->format],
            fields[s->field == PATTERN ? PATTERN : REAL], symmetries[s->symmetry]);
    return s->have_banner = true;
}

static bool parse_number(char *word, double *number)
{
    char *end;
    *number = strtod(word, &end);
    if (end != word && (*end == 'D' || *end == 'd')) { /* Fortran's exponent */
        *end = 'e';
        *number = strtod(word, &end);
    }
    return *end == '\0' && end - word <= LONGEST_NUMBER;
}

static bool take_whole(const struct screen *s, size_t word, const char *what, size_t least,
                       size_t most, size_t *whole)
{
    double number;
    if (!parse_number(s->words[word], &number) || number != floor(number) ||
        number < (double)least || number > (double)most)
        return reject(s, "%s must be a whole number from %zu to %zu, not '%.40s'", what, least,
                      most, s->words[word]);
    *whole = (size_t)number;
    return true;
}

static bool take_size(struct screen *s)
{
    struct market_text *result = s->result;
    if (s->word_count != (s->format == ARRAY ? 2 : 3))
        return reject(s, "expected the size, as 'ROWS COLUMNS%s'",
                      s->format == ARRAY ? "" : " ENTRIES");
    if (!take_whole(s, 0, "the number of rows", 1, INT_MAX, &result->rows) ||
        !take_whole(s, 1, "the number of columns", 1, INT_MAX, &result->columns))
        return false;
    size_t rows = result->rows, columns = result->columns;
    if (s->symmetry != GENERAL && rows != columns)
        return reject(s, "a %s matrix must be square, not %zu x %zu", symmetries[s->symmetry], rows,
                      columns);
    if (s->format == COORDINATE)
        return s->have_size = take_whole(s, 2, "the number of entries", 0, INT_MAX, &s->promised);
    if (s->symmetry == GENERAL)
        s->promised = rows * columns;
    else
        s->promised = rows * (s->symmetry == SKEW_SYMMETRIC ? rows - 1 : rows + 1) / 2;
    return s->have_size = true;
}

static bool take_place(struct screen *s, double value)
{
    size_t row, column;
    if (!take_whole(s, 0, "the row", 1, s->result->rows, &row) ||
        !take_whole(s, 1, "the column", 1, s->result->columns, &column))
        return false;
    s->seen_above |= row < column;
    s->seen_below |= row > column;
    if (s->symmetry != GENERAL && s->seen_above && s->seen_below)
        return reject(s,
                      "a %s file lists one triangle, but this has entries in both; if it lists "
                      "them all, call it general",
                      symmetries[s->symmetry]);
    if (s->symmetry == SKEW_SYMMETRIC && row == column && value != 0)
        return reject(s, "a skew-symmetric matrix has only zeros on its diagonal");
    return true;
}

static bool take_entry(struct screen *s)
{
    static const char *const forms[] = {NULL, "VALUE", "ROW COLUMN", "ROW COLUMN VALUE"};
    size_t words = s->format == ARRAY ? 1 : s->field == PATTERN ? 2 : 3;
    if (s->seen++ == s->promised)
        return reject(s, "there are more entries than the %zu that the size line gives",
                      s->promised);
    if (s->word_count != words)
        return reject(s, "expected an entry, as '%s'", forms[words]);
    double value = 1;
    char *last = s->words[words - 1];
    if (s->field != PATTERN && !parse_number(last, &value))
        return reject(s, "'%.40s' is not a number such as -1234.5 or 1.2e-3", last);
    if (!(fabs(value) < LARGEST_VALUE))
        return reject(s, "'%.40s' is not a finite number below %g", last, LARGEST_VALUE);
    return s->format == ARRAY || take_place(s, value);
}

static bool take_line(struct screen *s, char *line)
{
    if (s->line_number == 1 && strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    if (s->have_banner)
        line[strcspn(line, "%")] = '\0';
    split(s, line);
    if (s->word_count == 0)
        return true;
    if (!s->have_banner) {
        size_t percents = strspn(s->words[0], "%");
        if (percents == 0)
            return reject(s, "expected a banner such as '%%%%MatrixMarket matrix coordinate real "
                             "general'");
        return strcasecmp(s->words[0] + percents, "MatrixMarket") != 0 || take_banner(s);
    }
    if (!(s->have_size ? take_entry(s) : take_size(s)))
        return false;
    for (size_t i = 0; i < s->word_count; i++) {
        fputs(s->words[i], s->copy);
        putc(i + 1 < s->word_count ? ' ' : '\n', s->copy);
    }
    return true;
}

static bool take_lines(struct screen *s, FILE *file)
{
    char *line = NULL;
    size_t room = 0;
    bool fine = true;
    for (ssize_t length; fine && (length = getline(&line, &room, file)) >= 0;) {
        s->line_number++;
        if (memchr(line, '\0', (size_t)length))
            fine = reject(s, "this is not plain text; is it compressed, or UTF-16?");
        else if (s->line_number == 1 && strchr(line, '\r') && !strchr(line, '\n'))
            fine = reject(s, "lines must end in LF or CRLF, not in CR alone");
        else
            fine = take_line(s, line);
    }
    if (fine && !feof(file)) {
        warn("%s", s->result->path);
        fine = false;
    }
    free(line);
    return fine;
}

static bool check_complete(const struct screen *s)
{
    if (!s->have_size)
        return reject(s, "the file ends before its %s", s->have_banner ? "size line" : "banner");
    if (s->seen < s->promised)
        return reject(s, "the file ends after %zu of its %zu entries", s->seen, s->promised);
    return true;
}

bool market_screen(const char *path, struct market_text *result)
{
    *result = (struct market_text){.path = path};
    struct screen s = {result, .copy = open_memstream(&result->text, &result->length)};
    FILE *file = !s.copy ? NULL : strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!file)
        warn("%s", path);
    bool fine = file && take_lines(&s, file) && check_complete(&s);
    if (fine && (fflush(s.copy) != 0 || ferror(s.copy)))
        fine = reject(&s, "%s", strerror(ENOMEM));
    result->entries = s.symmetry == GENERAL ? s.seen : 2 * s.seen;
    if (file && file != stdin)
        fclose(file);
    if (s.copy)
        fclose(s.copy);
    return fine;
}
