/* convene-solve: solves a sparse linear system given as Matrix Market files. */
#include "config.h"

#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/solve_team.h"

enum { EXIT_USAGE = 2, MOST_RANKS = 4096 };

struct command {
    int ranks;
    const char *a_path, *b_path, *x_path;
    struct system system;
};

static void print_help(void)
{
    printf("Usage: convene-solve [OPTION...] A.mtx [B.mtx]\n"
           "Solve A X = B, given as Matrix Market files. B is all ones by default.\n"
           "The file - is standard input.\n"
           "\n"
           "  -n, --ranks N           use N ranks, up to %d (default 1)\n"
           "  -m, --method M          gmres (default), cg or bicgstab\n"
           "  -p, --preconditioner P  none, jacobi, block, two-level, or auto (default):\n"
           "                          block, and jacobi if that fails\n"
           "  -t, --tolerance T       the relative residual to reach (default %g)\n"
           "      --max-iterations K  give up after K iterations (default %d)\n"
           "      --restart K         restart gmres every K iterations (default %d,\n"
           "                          and more if it stalls)\n"
           "  -o, --output X.mtx      write X there instead of to standard output\n"
           "  -q, --quiet             show no progress\n"
           "  -h, --help              show this help\n"
           "      --version           show the version\n",
           MOST_RANKS, CONVENE_DEFAULT_TOLERANCE, CONVENE_DEFAULT_MAX_ITERATIONS,
           CONVENE_FIRST_RESTART);
}

static int parse_choice(const char *what, const char *text, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (strcasecmp(text, names[i]) == 0)
            return i;
    warnx("'%s' is not a %s; the choices are:", text, what);
    for (int i = 0; names[i]; i++)
        fprintf(stderr, "  %s\n", names[i]);
    exit(EXIT_USAGE);
}

static int parse_count(const char *option, const char *text, int most)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end != '\0' || count < 1 || count > most)
        errx(EXIT_USAGE, "%s needs a whole number from 1 to %d, not '%s'", option, most, text);
    return (int)count;
}

static double parse_tolerance(const char *text)
{
    char *end;
    double tolerance = strtod(text, &end);
    if (*end != '\0' || !(tolerance > 0 && tolerance < 1))
        errx(EXIT_USAGE, "--tolerance needs a number between 0 and 1, not '%s'", text);
    return tolerance;
}

enum { MAX_ITERATIONS = CHAR_MAX + 1, RESTART, SHOW_VERSION };

static void take_option(int option, struct command *command)
{
    struct system *system = &command->system;
    switch (option) {
    case 'n':
        command->ranks = parse_count("-n", optarg, MOST_RANKS);
        break;
    case 'm':
        system->options.method = (convene_method)parse_choice("method", optarg, method_names);
        break;
    case 'p':
        system->preconditioning =
            (enum preconditioning)parse_choice("preconditioner", optarg, preconditioning_names);
        break;
    case 't':
        system->options.tolerance = parse_tolerance(optarg);
        break;
    case MAX_ITERATIONS:
        system->options.max_iterations = (size_t)parse_count("--max-iterations", optarg, INT_MAX);
        break;
    case RESTART:
        system->options.restart = (size_t)parse_count("--restart", optarg, INT_MAX);
        break;
    case 'o':
        command->x_path =
            strcmp(optarg, "-") == 0 || strcmp(optarg, "/dev/stdout") == 0 ? NULL : optarg;
        break;
    case 'q':
        system->quiet = true;
        break;
    case 'h':
        print_help();
        exit(EXIT_SUCCESS);
    case SHOW_VERSION:
        puts("convene-solve " PACKAGE_VERSION);
        exit(EXIT_SUCCESS);
    default:
        errx(EXIT_USAGE, "see --help");
    }
}

static struct command parse_command(int argc, char **argv)
{
    static const struct option options[] = {
        {"ranks", required_argument, NULL, 'n'},
        {"method", required_argument, NULL, 'm'},
        {"preconditioner", required_argument, NULL, 'p'},
        {"tolerance", required_argument, NULL, 't'},
        {"max-iterations", required_argument, NULL, MAX_ITERATIONS},
        {"restart", required_argument, NULL, RESTART},
        {"output", required_argument, NULL, 'o'},
        {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, SHOW_VERSION},
        {0},
    };
    struct command command = {.ranks = 1};
    for (int option; (option = getopt_long(argc, argv, "n:m:p:t:o:qh", options, NULL)) != -1;)
        take_option(option, &command);
    if (argc - optind != 1 && argc - optind != 2)
        errx(EXIT_USAGE, "give a file for A and, if you wish, one for B; see --help");
    command.a_path = argv[optind];
    command.b_path = argv[optind + 1];
    return command;
}

static bool check_matrix(const struct market_text *a)
{
    if (a->rows != a->columns)
        warnx("%s: the matrix is not square: it is %zu x %zu", a->path, a->rows, a->columns);
    else if (a->entries < a->rows)
        warnx("%s: the matrix is singular: some of its %zu rows are empty", a->path, a->rows);
    else
        return true;
    return false;
}

static bool load_matrix(const char *path, struct system *system)
{
    struct market_text file;
    bool loaded = market_screen(path, &file) && check_matrix(&file) &&
                  market_read(&file, &system->a, &system->entries);
    system->sides.rows = file.rows;
    free(file.text);
    return loaded;
}

static bool allocate_sides(size_t columns, struct market_array *sides)
{
    sides->columns = columns;
    sides->values = calloc(columns, sides->rows * sizeof *sides->values);
    if (!sides->values)
        warnx("there is no memory for %zu right-hand sides", columns);
    return sides->values;
}

static bool load_ones(struct market_array *sides)
{
    if (!allocate_sides(1, sides))
        return false;
    for (size_t i = 0; i < sides->rows; i++)
        sides->values[i] = 1;
    return true;
}

static bool check_sides(const struct market_text *b, size_t rows)
{
    if (b->rows != rows)
        warnx("%s: B is %zu x %zu, but must have %zu rows as A does", b->path, b->rows, b->columns,
              rows);
    return b->rows == rows;
}

static bool load_sides(const char *path, struct market_array *sides)
{
    struct market_text file;
    convene_triplet *entries = NULL;
    size_t count = 0;
    bool loaded = market_screen(path, &file) && check_sides(&file, sides->rows) &&
                  allocate_sides(file.columns, sides) && market_read(&file, &entries, &count);
    for (size_t k = 0; loaded && k < count; k++)
        sides->values[entries[k].column * sides->rows + entries[k].row] = entries[k].value;
    free(entries);
    free(file.text);
    return loaded;
}

int main(int argc, char **argv)
{
    struct command command = parse_command(argc, argv);
    struct system *system = &command.system;
    struct market_array *sides = &system->sides;
    char *x_path;
    bool done = market_prepare_output(command.x_path, &x_path) &&
                load_matrix(command.a_path, system) &&
                (command.b_path ? load_sides(command.b_path, sides) : load_ones(sides)) &&
                solve_on_team(command.ranks, system) && market_write(x_path, sides);
    free(x_path);
    free(system->a);
    free(sides->values);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
