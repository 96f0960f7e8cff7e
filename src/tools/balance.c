/* convene-balance: places the vertices of a METIS graph on teams of ranks. */
#include "config.h"

#include <convene/balance.h>

#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: convene-balance --teams T --team-size S [OPTION]... GRAPH\n"
    "Place the vertices of a METIS graph file (- for standard input) on teams of ranks.\n"
    "Print each vertex's rank, one a line, and a summary on standard error.\n"
    "\n"
    "  --teams T          the number of teams, such as nodes or sockets (default 1)\n"
    "  --team-size S      the ranks in each team (default 1)\n"
    "  --ranks N          the ranks in all, if the last team is smaller\n"
    "  --tolerance P      how far the busiest rank may lie above the mean (default 5%)\n"
    "  --current FILE     each vertex's rank so far, one a line; few vertices then move\n"
    "  --pin V,V...       keep these vertices, counted from 1, on their current ranks\n"
    "  --format FORMAT    ranks (default), rankfile (for Open MPI) or hostlist\n"
    "  --hosts H,H...     each team's host, for a rankfile or a host list\n"
    "  --quiet            leave out the summary, but not warnings\n"
    "  --help, --version\n";

enum format { RANKS, RANKFILE, HOSTLIST, FORMATS };

struct command {
    int teams;
    int ranks;
    convene_balance_options options;
    enum format format;
    bool quiet;
    const char *graph_path;
    const char *current_path;
    char *pins;
    char *hosts;
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

/* False unless `text` is a whole number from `least` to `most`, perhaps with spaces around it. */
static bool parse_number(const char *text, int least, int most, int *number)
{
    char *end;
    long value = strtol(text, &end, 10);
    *number = (int)value;
    return end != text && end[strspn(end, " \t\r")] == '\0' && value >= least && value <= most;
}

static int parse_count(const char *option, const char *text, int most)
{
    int count;
    if (!parse_number(text, 1, most, &count))
        errx(EXIT_USAGE, "%s takes a whole number from 1 to %d, not \"%s\"", option, most, text);
    return count;
}

static double parse_tolerance(const char *text)
{
    char *end;
    double value = strtod(text, &end);
    bool percent = *end == '%';
    if (end == text || end[percent] != '\0' || !isfinite(value) || value < 0 ||
        (!percent && value >= 1))
        errx(EXIT_USAGE, "--tolerance takes a percentage (5%%) or a fraction below 1, not \"%s\"",
             text);
    /* To the library, 0 would mean the default. */
    return fmax(percent ? value / 100 : value, 1e-15);
}

static enum format parse_format(const char *text)
{
    static const char *const names[FORMATS] = {"ranks", "rankfile", "hostlist"};
    for (enum format format = RANKS; format < FORMATS; format++)
        if (strcmp(text, names[format]) == 0)
            return format;
    errx(EXIT_USAGE, "--format takes ranks, rankfile or hostlist, not \"%s\"", text);
}

static void take_option(struct command *command, int option)
{
    switch (option) {
    case 't':
        command->teams = parse_count("--teams", optarg, CONVENE_MAX_RANKS);
        break;
    case 's':
        command->options.team_size = parse_count("--team-size", optarg, CONVENE_MAX_RANKS);
        break;
    case 'n':
        command->ranks = parse_count("--ranks", optarg, CONVENE_MAX_RANKS);
        break;
    case 'T':
        command->options.tolerance = parse_tolerance(optarg);
        break;
    case 'c':
        command->current_path = optarg;
        break;
    case 'p':
        if (command->pins)
            errx(EXIT_USAGE, "give --pin once, with commas between the vertices");
        command->pins = optarg;
        break;
    case 'f':
        command->format = parse_format(optarg);
        break;
    case 'H':
        command->hosts = optarg;
        break;
    case 'q':
        command->quiet = true;
        break;
    case 'h':
        exit(fputs(usage, stdout) < 0);
    case 'V':
        exit(puts("convene-balance " PACKAGE_VERSION) < 0);
    default:
        errx(EXIT_USAGE, "try --help");
    }
}

/* Works out whichever of the teams, their size and the ranks was not given. */
static void complete_machine(struct command *command)
{
    int teams = command->teams, size = command->options.team_size, ranks = command->ranks;
    if (!teams && !size && !ranks)
        errx(EXIT_USAGE, "give --teams and --team-size; try --help");
    if (!size)
        size = ranks ? (ranks - 1) / (teams ? teams : 1) + 1 : 1;
    if (!teams)
        teams = ranks ? (ranks - 1) / size + 1 : 1;
    if (!ranks && teams > CONVENE_MAX_RANKS / size)
        errx(EXIT_USAGE, "%d teams of %d are more than %d ranks", teams, size, CONVENE_MAX_RANKS);
    if (ranks && (ranks - 1) / size + 1 != teams)
        errx(EXIT_USAGE, "%d ranks do not make %d teams of %d", ranks, teams, size);
    command->teams = teams;
    command->options.team_size = size;
    command->ranks = ranks ? ranks : teams * size;
}

static struct command parse_command(int argc, char **argv)
{
    static const struct option options[] = {
        {"teams", required_argument, NULL, 't'},   {"team-size", required_argument, NULL, 's'},
        {"ranks", required_argument, NULL, 'n'},   {"tolerance", required_argument, NULL, 'T'},
        {"current", required_argument, NULL, 'c'}, {"pin", required_argument, NULL, 'p'},
        {"format", required_argument, NULL, 'f'},  {"hosts", required_argument, NULL, 'H'},
        {"quiet", no_argument, NULL, 'q'},         {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},       {0},
    };
    struct command command = {0};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;)
        take_option(&command, option);
    if (optind != argc - 1)
        errx(EXIT_USAGE, "give one graph file; try --help");
    command.graph_path = argv[optind];
    complete_machine(&command);
    if (command.current_path && !strcmp(command.current_path, "-") &&
        !strcmp(command.graph_path, "-"))
        errx(EXIT_USAGE, "the graph and --current cannot both be standard input");
    if (command.pins && !command.current_path)
        errx(EXIT_USAGE, "--pin needs --current, which says where the vertices are");
    if (command.format == HOSTLIST && !command.hosts)
        errx(EXIT_USAGE, "a host list needs --hosts");
    if (command.format == RANKS && command.hosts)
        errx(EXIT_USAGE, "--hosts needs --format rankfile or --format hostlist");
    return command;
}

static const char **parse_hosts(char *list, int teams)
{
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._:@";
    const char **hosts = allocate((size_t)teams, sizeof *hosts);
    int count = 0;
    for (char *host; (host = strsep(&list, ",")); count++) {
        if (*host == '\0' || host[strspn(host, allowed)] != '\0')
            errx(EXIT_USAGE, "\"%s\" is not a host name", host);
        if (count < teams)
            hosts[count] = host;
    }
    if (count != teams)
        errx(EXIT_USAGE, "--hosts names %d, but needs one host for each of %d teams", count, teams);
    return hosts;
}

static bool *parse_pins(char *list, size_t vertices)
{
    bool *pinned = allocate(vertices, sizeof *pinned);
    for (char *vertex; (vertex = strsep(&list, ","));)
        pinned[parse_count("--pin", vertex, (int)vertices) - 1] = true;
    return pinned;
}

static FILE *open_input(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    return file;
}

static convene_graph read_graph(const char *path)
{
    FILE *file = open_input(path);
    convene_graph graph;
    if (convene_graph_read(file, &graph) != CONVENE_OK)
        errx(EXIT_FAILURE, "%s: %s", path, convene_error_message());
    (void)fclose(file);
    return graph;
}

static void read_placement(const char *path, int ranks, size_t vertices, int *placement)
{
    FILE *file = open_input(path);
    char *line = NULL;
    size_t capacity = 0, count = 0;
    for (size_t number = 1; getline(&line, &capacity, file) >= 0; number++) {
        char *text = number == 1 && strncmp(line, "\xef\xbb\xbf", 3) == 0 ? line + 3 : line;
        text[strcspn(text, "%#\n")] = '\0';
        if (text[strspn(text, " \t\r")] == '\0')
            continue;
        int rank;
        if (!parse_number(text, 0, ranks - 1, &rank))
            errx(EXIT_FAILURE, "%s: line %zu: expected one rank from 0 to %d, and then LF or CRLF",
                 path, number, ranks - 1);
        if (count++ < vertices)
            placement[count - 1] = rank;
    }
    if (ferror(file))
        err(EXIT_FAILURE, "%s", path);
    if (count != vertices)
        errx(EXIT_FAILURE, "%s: %zu ranks for the graph's %zu vertices", path, count, vertices);
    free(line);
    (void)fclose(file);
}

/* Where each team's slots begin on its host. Teams that share a host, as sockets do, take turns. */
static int *first_slots(const struct command *command, const char **hosts)
{
    int *first = allocate((size_t)command->teams, sizeof *first);
    for (int team = 0; hosts && team < command->teams; team++)
        for (int earlier = team - 1; earlier >= 0 && first[team] == 0; earlier--)
            if (strcmp(hosts[earlier], hosts[team]) == 0)
                first[team] = first[earlier] + command->options.team_size;
    return first;
}

static void print_placement(const struct command *command, const char **hosts, const int *placement,
                            size_t vertices)
{
    int *first_slot = first_slots(command, hosts);
    for (size_t v = 0; v < vertices; v++) {
        int team = placement[v] / command->options.team_size;
        int slot = first_slot[team] + placement[v] % command->options.team_size;
        if (command->format == RANKS)
            printf("%d\n", placement[v]);
        else if (!hosts)
            printf("rank %zu=+n%d slot=%d\n", v, team, slot);
        else if (command->format == RANKFILE)
            printf("rank %zu=%s slot=%d\n", v, hosts[team], slot);
        else
            puts(hosts[team]);
    }
    free(first_slot);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "standard output");
}

static void print_quality(const char *label, const convene_balance_quality *quality)
{
    (void)fprintf(stderr, "%simbalance %.2f%%, traffic across teams %.0f, across ranks %.0f\n",
                  label, 100 * quality->imbalance, quality->team_cut, quality->rank_cut);
}

static void print_report(const struct command *command, const convene_balance_report *report)
{
    if (!command->quiet && command->current_path) {
        print_quality("before: ", &report->before);
        print_quality("after:  ", &report->after);
        (void)fprintf(stderr, "vertices moved: %zu\n", report->moved);
    } else if (!command->quiet) {
        print_quality("", &report->after);
    }
    if (report->verdict == CONVENE_BALANCE_IMPOSSIBLE)
        warnx("the loads%s make the tolerance impossible: no placement has less than %.2f%% "
              "imbalance",
              command->pins ? " and pins" : "", 100 * report->imbalance_bound);
    else if (report->verdict == CONVENE_BALANCE_MISSED)
        warnx("found no placement within the tolerance; the best has %.2f%% imbalance",
              100 * report->after.imbalance);
}

int main(int argc, char **argv)
{
    struct command command = parse_command(argc, argv);
    const char **hosts = command.hosts ? parse_hosts(command.hosts, command.teams) : NULL;
    convene_graph graph = read_graph(command.graph_path);
    int *placement = allocate(graph.objects, sizeof *placement);
    if (command.current_path)
        read_placement(command.current_path, command.ranks, graph.objects, placement);
    bool *pinned = command.pins ? parse_pins(command.pins, graph.objects) : NULL;

    convene_balance_report report;
    if (convene_balance_place(&graph, command.ranks, &command.options,
                              command.current_path ? placement : NULL, pinned, placement,
                              &report) != CONVENE_OK)
        errx(EXIT_FAILURE, "%s", convene_error_message());
    print_placement(&command, hosts, placement, graph.objects);
    print_report(&command, &report);

    free(hosts);
    free(pinned);
    free(placement);
    convene_graph_free(&graph);
    return EXIT_SUCCESS;
}
