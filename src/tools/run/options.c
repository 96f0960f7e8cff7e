#include "tools/run/options.h"

#include <config.h>
#include <convene.h>
#include <err.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "launch/variables.h"
#include "os/compiler.h"

struct option_row;

/* An option as it was given. */
struct given {
    const struct option_row *row;
    const char *word;
    const char *values[2];
};

struct option_row {
    const char *names;  /* separated by spaces; each may be given with one dash or two */
    const char *values; /* what it takes, a word for each; or NULL */
    void (*apply)(struct given given);
    const char *variable;
    const char *help; /* NULL for those that are here only because other launchers have them */
};

static void set_variable(const char *variable, const char *value)
{
    if (setenv(variable, value, true) != 0)
        err(EXIT_USAGE, "cannot set the variable \"%s\"", variable);
}

void variable_prepend(const char *variable, const char *item)
{
    const char *rest = getenv(variable);
    char *list;
    if (asprintf(&list, rest && *rest ? "%s:%s" : "%s", item, rest) < 0)
        err(EXIT_FAILURE, "cannot set %s", variable);
    set_variable(variable, list);
    free(list);
}

static void set(struct given given)
{
    set_variable(given.row->variable, given.row->values ? given.values[0] : "1");
}

/* One of convene_options, by the same name. */
static void set_job_option(struct given given)
{
    const char *value = given.row->values ? given.values[0] : "1";
    if (convene_options_set(&(convene_options){0}, given.row->names, value) != CONVENE_OK)
        errx(EXIT_USAGE, "--%s", convene_error_message());
    set(given);
}

/* Lists add up, so that their flags can be repeated. */
static convene_options with_more(struct given given)
{
    convene_options options;
    if (convene_options_init(&options) ||
        convene_options_set(&options, given.row->names, given.values[0]))
        errx(EXIT_USAGE, "%s", convene_error_message());
    return options;
}

static void add_algorithm(struct given given)
{
    set_variable(given.row->variable, with_more(given).algorithm);
}

static void add_kill(struct given given)
{
    set_variable(given.row->variable, with_more(given).kill);
}

static void add(struct given given)
{
    variable_prepend(given.row->variable, given.values[0]);
}

static void set_ranks(struct given given)
{
    char *end;
    long ranks = strtol(given.values[0], &end, 10);
    if (*end || ranks < 1 || ranks > CONVENE_MAX_RANKS)
        errx(EXIT_USAGE, "%s takes a number of ranks from 1 to %d, not \"%s\"", given.word,
             CONVENE_MAX_RANKS, given.values[0]);
    set(given);
}

/* Whether the first `length` letters of `word` are among the words of `list`. */
static bool is_among(const char *word, size_t length, const char *list)
{
    for (size_t size; (size = strcspn(list, " ")); list += size + (list[size] == ' '))
        if (size == length && strncmp(list, word, length) == 0)
            return true;
    return false;
}

static void set_binding(struct given given)
{
    static const char single[] = "core hwthread";
    static const char wider[] = "none socket package numa board l1cache l2cache l3cache";
    const char *kind = given.values[0];
    size_t length = strcspn(kind, ":");
    if (!is_among(kind, length, single) && !is_among(kind, length, wider))
        errx(EXIT_USAGE, "%s takes one of \"%s %s\", not \"%s\"", given.word, single, wider, kind);
    set_variable(given.row->variable, is_among(kind, length, single) ? "core" : "none");
}

static void set_fault_tolerance(struct given given)
{
    static const char on[] = "ulfm mpi yes true", off[] = "no false";
    const char *kind = given.values[0];
    if (!is_among(kind, strlen(kind), on) && !is_among(kind, strlen(kind), off))
        errx(EXIT_USAGE, "%s takes ulfm or no, not \"%s\"", given.word, kind);
    set_variable(given.row->variable, is_among(kind, strlen(kind), on) ? "1" : "0");
}

/* A variable that is only named is passed on already. */
static void export(struct given given)
{
    char *assignment = (char *)given.values[0];
    if (strchr(assignment, '=') && putenv(assignment) != 0)
        err(EXIT_FAILURE, "cannot set %s", assignment);
}

static void export_pair(struct given given)
{
    set_variable(given.values[0], given.values[1]);
}

static void change_directory(struct given given)
{
    if (chdir(given.values[0]) != 0)
        err(EXIT_USAGE, "cannot change to %s", given.values[0]);
}

static void ignore(struct given given)
{
    (void)given;
}

static void refuse_hosts(struct given given)
{
    errx(EXIT_USAGE,
         "%s %s: ranks are threads of one process, so all run on this machine. For several "
         "machines, start the same program with the mpiexec of an MPI that has the standard ABI",
         given.word, given.values[0]);
}

/* Of the name that `text` begins with, if it has one. */
static bool is_other_host(const char *text)
{
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own);
    size_t length = strcspn(text, ":,# \t\r\n");
    return length > 0 && !is_among(text, length, "localhost 127.0.0.1") &&
           !is_among(text, length, own);
}

/* A list such as "localhost:4,localhost". */
static void check_hosts(struct given given)
{
    for (const char *host = given.values[0]; *host; host += strcspn(host, ",")) {
        host += strspn(host, ", ");
        if (is_other_host(host))
            refuse_hosts(given);
    }
}

/* Lines such as "localhost slots=4". */
static void check_host_file(struct given given)
{
    FILE *file = fopen(given.values[0], "re");
    if (!file)
        err(EXIT_USAGE, "%s %s", given.word, given.values[0]);
    bool has_other = false;
    for (char line[LINE_MAX]; !has_other && fgets(line, sizeof line, file);)
        has_other = is_other_host(line + strspn(line, " \t"));
    fclose(file);
    if (has_other)
        refuse_hosts(given);
}

/* There is one node, so this is the number of ranks, unless that is given. */
static void set_ranks_per_node(struct given given)
{
    if (!getenv(given.row->variable))
        set_ranks(given);
}

static void print_version(struct given given)
{
    (void)given;
    puts("convene-run (convene) " PACKAGE_VERSION);
    exit(EXIT_SUCCESS);
}

static void print_help(struct given given);

static const struct option_row rows[] = {
    {"n np c", "N", set_ranks, VARIABLE_RANKS, "start N ranks (1 by default)"},
    {"strict", NULL, set_job_option, "CONVENE_STRICT", "report what only works by luck"},
    {"seed", "S", set_job_option, "CONVENE_SEED",
     "run one rank at a time, in the order that S gives"},
    {"explore", "K", set_job_option, "CONVENE_EXPLORE",
     "try K seeds, and stop at the first that fails"},
    {"kill", "RANK@CALL", add_kill, "CONVENE_KILL", "kill RANK at its CALL-th communication call"},
    {"kill-each", NULL, set_job_option, "CONVENE_KILL_EACH",
     "try a death at every call of every rank, for each seed"},
    {"with-ft", "ulfm|no", set_fault_tolerance, VARIABLE_WITH_FT,
     "take an exit before MPI_Finalize for a death"},
    {"algorithm", "CALL=NAME", add_algorithm, "CONVENE_ALGORITHM",
     "run a collective by an algorithm, as in allreduce=ring"},
    {"logp", "L,o,g[,G]", set_job_option, "CONVENE_LOGP",
     "run on the virtual clock of a LogP network"},
    {"trace", "FILE", set_job_option, "CONVENE_TRACE",
     "record the run, as a page (.html) or for Perfetto (.json)"},
    {"traffic", "FILE", set_job_option, "CONVENE_TRAFFIC",
     "write the ranks' load and traffic as a METIS graph"},
    {"tag-output l prepend-rank", NULL, set, VARIABLE_TAG_OUTPUT, "begin each line with its rank"},
    {"group-output", NULL, set, VARIABLE_GROUP_OUTPUT, "print standard output in order of rank"},
    {"private", "LIBRARY", add, VARIABLE_PRIVATE, "give each rank its own globals of LIBRARY"},
    {"shared", "LIBRARY", add, VARIABLE_SHARED, "let the ranks share the globals of LIBRARY"},
    {"bind-to", "core|none", set_binding, VARIABLE_BIND_TO, "pin each rank to a processor, or not"},
    {"x", "NAME=VALUE", export, NULL, "set an environment variable"},
    {"wdir wd", "FOLDER", change_directory, NULL, "start in FOLDER"},
    {"help h", NULL, print_help, NULL, "print this text"},
    {"version V", NULL, print_version, NULL, "print the version"},

    {"env genv", "NAME VALUE", export_pair, NULL, NULL},
    {"N ppn npernode", "N", set_ranks_per_node, VARIABLE_RANKS, NULL},
    {"host hosts H", "HOSTS", check_hosts, NULL, NULL},
    {"hostfile machinefile f", "FILE", check_host_file, NULL, NULL},
    {"rankfile", "FILE", refuse_hosts, NULL, NULL},
    {"report-bindings display-map display-allocation", NULL, ignore, NULL, NULL},
    {"oversubscribe allow-run-as-root use-hwthread-cpus envall genvall quiet q", NULL, ignore, NULL,
     NULL},
    {"map-by rank-by", "POLICY", ignore, NULL, NULL},
    {"mca gmca", "NAME VALUE", ignore, NULL, NULL},
};

static void print_help(struct given given)
{
    (void)given;
    puts("Usage: convene-run [OPTION...] PROGRAM [ARGUMENT...]\n\n"
         "Runs an MPI program with a thread for each rank. A wrapper, such as gdb --args or\n"
         "valgrind, may come before PROGRAM.\n");
    for (const struct option_row *row = rows; row < rows + array_length(rows); row++) {
        if (!row->help)
            continue;
        int length = (int)strcspn(row->names, " ");
        int width = printf("  %s%.*s %s", length > 1 ? "--" : "-", length, row->names,
                           row->values ? row->values : "");
        printf("%*s%s\n", width < 28 ? 28 - width : 1, "", row->help);
    }
    puts("\nThe usual options of mpirun and mpiexec are accepted too; see convene-run(1).");
    exit(EXIT_SUCCESS);
}

/* The value may be joined to the name, as in --bind-to=core or -n4. */
static struct given recognise(const char *word)
{
    const char *name = word + (word[1] == '-' ? 2 : 1);
    size_t length = strcspn(name, "=0123456789");
    for (size_t i = 0; i < array_length(rows); i++) {
        if (!is_among(name, length, rows[i].names))
            continue;
        if (name[length] && !rows[i].values)
            errx(EXIT_USAGE, "%s: this option takes no value", word);
        return (struct given){
            &rows[i], word, {name[length] ? name + length + (name[length] == '=') : NULL}};
    }
    errx(EXIT_USAGE, "there is no option %s; try --help", word);
}

char **options_apply(char **words)
{
    while (*words && **words == '-') {
        if (strcmp(*words, "--") == 0)
            return words + 1;
        struct given given = recognise(*words++);
        const char *takes = given.row->values;
        for (int i = 0, count = !takes ? 0 : strchr(takes, ' ') ? 2 : 1; i < count; i++)
            if (!given.values[i] && !(given.values[i] = *words++))
                errx(EXIT_USAGE, "%s must be followed by %s", given.word, takes);
        given.row->apply(given);
    }
    return words;
}
