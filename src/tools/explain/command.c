#include "config.h"

#include "tools/explain/command.h"

#include <err.h>
#include <getopt.h>
#include <limits.h>

#include "algorithms/corrected.h"

enum { MOST_RANKS = 16384, MOST_COUNT = 1 << 24, MOST_TRIALS = 100000 };

static const char usage[] =
    "Usage: convene-explain COLLECTIVE [--algorithm NAME] [-n N] [OPTION]...\n"
    "Run a collective's algorithm on a virtual clock, and show it round by round.\n"
    "Without --algorithm, compare all of the collective's algorithms.\n"
    "\n"
    "  -a, --algorithm NAME  one of those below\n"
    "  -n, --ranks N         the number of ranks (default 8)\n"
    "  --root R              the root (default 0)\n"
    "  --count C             the 8-byte elements in a block (default 1, or N if it is cut up)\n"
    "  --logp L,o,g[,G]      latency, overhead, gap and time per byte (default 1,1,1)\n"
    "  --svg FILE            also draw a picture\n"
    "  --json                print JSON instead of text\n"
    "  --help, --version\n"
    "\n"
    "For bcast by binomial, kary, lame, optimal or gossip[:ROUNDS]:\n"
    "  --correction KIND     checked, opportunistic[:NEIGHBOURS] or none\n"
    "  --dead R,R...         the ranks that are dead from the start\n"
    "  --sweep PERCENT       measure reach, messages and time with up to so many ranks dead\n"
    "  --trials K            the random sets of dead ranks at each rate (default 10)\n"
    "  --seed S              for gossip and for those sets (default 0)\n"
    "\n"
    "Collectives and their algorithms:";

static void print_help(void)
{
    fputs(usage, stdout);
    const convene_algorithm *each, *previous = NULL;
    for (size_t i = 0; (each = convene_algorithm_at(i)); i++, previous = each) {
        if (!previous || !names_match(each->collective, previous->collective))
            printf("\n  %-10s", each->collective);
        printf(" %s%s", each->name, each->parameter ? "[:K]" : "");
    }
    putchar('\n');
}

static int read_number(const char *what, const char *text, int least, int most)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r")] || value < least || value > most)
        errx(EXIT_USAGE, "%s must be a whole number from %d to %d, not \"%s\"", what, least, most,
             text);
    return (int)value;
}

/* Whether `text` is "NAME" or "NAME:K". Then `*parameter` is K's text, or NULL. */
static bool is_named(const char *text, const char *name, const char **parameter)
{
    char bare[NAME_BYTES];
    int length = (int)strcspn(text, ":");
    snprintf(bare, sizeof bare, "%.*s", length, text);
    *parameter = text[length] ? text + length + 1 : NULL;
    return names_match(bare, name);
}

static void read_correction(convene_bcast_plan *plan, const char *text)
{
    const char *neighbours;
    if (is_named(text, "opportunistic", &neighbours)) {
        plan->correction = CONVENE_CORRECTION_OPPORTUNISTIC;
        if (neighbours)
            plan->neighbours =
                read_number("the neighbours of a correction", neighbours, 1, INT_MAX);
    } else if (names_match(text, "checked")) {
        plan->correction = CONVENE_CORRECTION_CHECKED;
    } else if (!names_match(text, "none")) {
        errx(EXIT_USAGE,
             "--correction takes checked, opportunistic[:NEIGHBOURS] or none, not \"%s\"", text);
    }
}

static double read_percent(const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || end[*end == '%'] || !(value > 0 && value <= 100))
        errx(EXIT_USAGE, "--sweep takes a percentage above 0 and up to 100, not \"%s\"", text);
    return value;
}

static void read_dead(struct experiment *experiment, char *list)
{
    bool *dead = allocate((size_t)experiment->ranks, sizeof *dead);
    experiment->dead = dead;
    for (char *rest, *item = strtok_r(list, ", ", &rest); item; item = strtok_r(NULL, ", ", &rest))
        dead[read_number("a dead rank", item, 0, experiment->ranks - 1)] = true;
}

static void set_run_option(convene_options *options, const char *name, const char *value)
{
    if (convene_options_set(options, name, value))
        errx(EXIT_USAGE, "--%s", convene_error_message());
}

/* The texts that can be read only once the number of ranks is known. */
struct deferred {
    const char *root;
    char *dead;
    convene_options run;
};

static void take_option(struct command *command, struct deferred *deferred, int option)
{
    struct experiment *experiment = &command->experiment;
    switch (option) {
    case 'a':
        command->algorithm = optarg;
        break;
    case 'n':
        experiment->ranks = read_number("the number of ranks", optarg, 1, MOST_RANKS);
        break;
    case 'r':
        deferred->root = optarg;
        break;
    case 'c':
        experiment->count = (size_t)read_number("the count", optarg, 0, MOST_COUNT);
        command->has_count = true;
        break;
    case 'l':
    case 'S':
        set_run_option(&deferred->run, option == 'l' ? "logp" : "seed", optarg);
        break;
    case 's':
        command->svg_path = optarg;
        break;
    case 'j':
        command->wants_json = true;
        break;
    case 'C':
        read_correction(&experiment->plan, optarg);
        command->has_correction = true;
        break;
    case 'd':
        if (deferred->dead)
            errx(EXIT_USAGE, "give --dead once, with commas between the ranks");
        deferred->dead = optarg;
        break;
    case 'w':
        command->most_percent_dead = read_percent(optarg);
        command->wants_sweep = true;
        break;
    case 't':
        command->trials = read_number("the number of trials", optarg, 1, MOST_TRIALS);
        break;
    case 'h':
        print_help();
        exit(fflush(stdout) != 0);
    case 'V':
        exit(puts("convene-explain " PACKAGE_VERSION) < 0);
    default:
        errx(EXIT_USAGE, "try --help");
    }
}

static void complete(struct command *command, const struct deferred *deferred)
{
    struct experiment *experiment = &command->experiment;
    const char *collective = collective_name(experiment->shape->kind), *rounds;
    experiment->network = deferred->run.logp;
    experiment->plan.seed = deferred->run.seed;
    if (deferred->root && !experiment->shape->has_root)
        errx(EXIT_USAGE, "%s has no root", collective);
    if (deferred->root)
        experiment->root = read_number("the root", deferred->root, 0, experiment->ranks - 1);

    bool is_bcast = experiment->shape->kind == COLL_BCAST;
    experiment->is_corrected = command->has_correction || deferred->dead || command->wants_sweep;
    if (experiment->is_corrected && !is_bcast)
        errx(EXIT_USAGE, "--correction, --dead and --sweep are for bcast, not %s", collective);
    if (is_bcast && command->algorithm && is_named(command->algorithm, "gossip", &rounds))
        experiment->is_corrected = true;
    if (deferred->dead && command->wants_sweep)
        errx(EXIT_USAGE, "--sweep picks the dead ranks itself, so it takes no --dead");
    if (deferred->dead)
        read_dead(experiment, deferred->dead);
}

struct command command_read(int argc, char **argv)
{
    static const struct option options[] = {{"algorithm", required_argument, NULL, 'a'},
                                            {"ranks", required_argument, NULL, 'n'},
                                            {"root", required_argument, NULL, 'r'},
                                            {"count", required_argument, NULL, 'c'},
                                            {"logp", required_argument, NULL, 'l'},
                                            {"svg", required_argument, NULL, 's'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"correction", required_argument, NULL, 'C'},
                                            {"dead", required_argument, NULL, 'd'},
                                            {"sweep", required_argument, NULL, 'w'},
                                            {"trials", required_argument, NULL, 't'},
                                            {"seed", required_argument, NULL, 'S'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    struct command command = {
        .experiment = {.ranks = 8,
                       .count = 1,
                       .plan = {.correction = CONVENE_CORRECTION_NONE, .synchronised = true}},
        .trials = 10};
    struct deferred deferred = {.run.logp = {1, 1, 1, 0}};
    for (int option; (option = getopt_long(argc, argv, "a:n:h", options, NULL)) != -1;)
        take_option(&command, &deferred, option);
    if (optind != argc - 1)
        errx(EXIT_USAGE, "name one collective, such as bcast; try --help");
    char *name = strchr(argv[optind], '='); /* as in a title, or for convene-run */
    if (name && command.algorithm)
        errx(EXIT_USAGE, "%s names an algorithm already, so leave out --algorithm", argv[optind]);
    if (name) {
        *name = '\0';
        command.algorithm = name + 1;
    }
    if (shape_find(argv[optind], &command.experiment.shape))
        errx(EXIT_USAGE, "%s", convene_error_message());
    complete(&command, &deferred);
    plan_fill_in_defaults(&command.experiment.plan, command.experiment.ranks);
    return command;
}

const char *const spread_names[SPREAD_COUNT] = {[CONVENE_SPREAD_BINOMIAL] = "binomial",
                                                [CONVENE_SPREAD_KARY] = "kary",
                                                [CONVENE_SPREAD_LAME] = "lame",
                                                [CONVENE_SPREAD_OPTIMAL] = "optimal",
                                                [CONVENE_SPREAD_GOSSIP] = "gossip"};

static convene_spread spread_named(const char *name)
{
    for (size_t i = 0; i < SPREAD_COUNT; i++)
        if (names_match(name, spread_names[i]))
            return (convene_spread)i;
    errx(EXIT_USAGE,
         "a corrected broadcast spreads by binomial, kary, lame, optimal or gossip, not by %s",
         name);
}

void choose_algorithm(struct experiment *experiment, const char *name)
{
    convene_bcast_plan *plan = &experiment->plan;
    const char *rounds;
    if (experiment->is_corrected && is_named(name, "gossip", &rounds)) {
        plan->spread = CONVENE_SPREAD_GOSSIP;
        if (rounds)
            plan->rounds = read_number("the rounds of gossip", rounds, 1, MOST_GOSSIP_ROUNDS);
        snprintf(experiment->name, sizeof experiment->name, "gossip:%d", plan->rounds);
        return;
    }
    struct choice *choice = &experiment->choice;
    if (choice_find(experiment->shape, name, choice))
        errx(EXIT_USAGE, "%s%s", convene_error_message(),
             experiment->shape->kind == COLL_BCAST && !choice->algorithm ? ", gossip[:K]" : "");
    int length = snprintf(experiment->name, sizeof experiment->name, "%s", choice->algorithm->name);
    if (choice->parameter)
        snprintf(experiment->name + length, sizeof experiment->name - (size_t)length, ":%d",
                 choice->parameter);
    if (experiment->is_corrected) {
        plan->spread = spread_named(choice->algorithm->name);
        plan->order = choice->parameter;
    }
}
