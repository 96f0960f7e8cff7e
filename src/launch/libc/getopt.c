/* getopt() and its long forms.
 *
 * glibc keeps its place where no one can save it. So the rank's own state says which word is next,
 * and glibc is started afresh on that word alone: it still does all the parsing and complaining. */
#include <getopt.h>

#include "launch/process.h"

struct request {
    int argc;
    char **argv;
    const char *letters;
    const struct option *long_options; /* or NULL */
    int *long_index;
    bool long_only;
    bool posix; /* stop at the first operand */
};

static int *own_number(const struct process *process, enum libc_variable variable)
{
    return process_variable(process, variable);
}

void getopt_init(struct process *process)
{
    *own_number(process, OWN_OPTIND) = *own_number(process, OWN_OPTERR) = 1;
    *own_number(process, OWN_OPTOPT) = '?';
}

static bool is_operand(const char *word)
{
    return word[0] != '-' || word[1] == '\0';
}

static void reverse(char **first, char **end)
{
    for (; first < --end; first++) {
        char *word = *first;
        *first = *end;
        *end = word;
    }
}

/* Moves the operands that were passed over behind the options read since, up to `index`. */
static void move_skipped(struct getopt_state *state, char **argv, int index)
{
    int skipped = state->end_skipped - state->first_skipped;
    if (skipped > 0 && state->end_skipped < index) {
        reverse(argv + state->first_skipped, argv + state->end_skipped);
        reverse(argv + state->end_skipped, argv + index);
        reverse(argv + state->first_skipped, argv + index);
    }
    state->first_skipped = index - skipped;
    state->end_skipped = index;
}

/* Leaves `index` at the next word to parse or, returning false, at the first operand. */
static bool find_word(struct getopt_state *state, const struct request *request, int *index)
{
    bool returns_operands = request->letters[0] == '-';
    bool permutes = !returns_operands && request->letters[0] != '+' && !request->posix &&
                    !getenv("POSIXLY_CORRECT");
    /* The program may have moved optind back. */
    state->end_skipped = state->end_skipped < *index ? state->end_skipped : *index;
    state->first_skipped = state->first_skipped < *index ? state->first_skipped : *index;
    move_skipped(state, request->argv, *index);
    while (permutes && *index < request->argc && is_operand(request->argv[*index]))
        state->end_skipped = ++*index;
    if (*index < request->argc && strcmp(request->argv[*index], "--") == 0) {
        move_skipped(state, request->argv, *index + 1);
        state->end_skipped = *index = request->argc;
    }
    if (*index < request->argc)
        return returns_operands || !is_operand(request->argv[*index]);
    *index = state->first_skipped;
    return false;
}

static int call_glibc(const struct request *request, int count, char **words)
{
    return (request->long_only ? getopt_long_only : getopt_long)(
        count, words, request->letters, request->long_options, request->long_index);
}

/* Reads the next option in the word at `index`, and moves on if that was the last. */
static int parse_word(struct process *process, const struct request *request, int *index)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct getopt_state *state = &process->getopt;
    int count = *index + 1 < request->argc ? 3 : 2;
    char *words[4] = {request->argv[0], request->argv[*index],
                      count == 3 ? request->argv[*index + 1] : NULL};

    pthread_mutex_lock(&lock);
    optind = opterr = 0;
    for (int i = 0; i < state->letters_taken; i++)
        call_glibc(request, count, words);
    opterr = *own_number(process, OWN_OPTERR);
    int option = call_glibc(request, count, words);
    *(char **)process_variable(process, OWN_OPTARG) = optarg;
    if (option == '?' || option == ':')
        *own_number(process, OWN_OPTOPT) = optopt;
    state->letters_taken = optind == 1 ? state->letters_taken + 1 : 0;
    *index += optind - 1;
    pthread_mutex_unlock(&lock);
    return option;
}

static int next_option(struct request request)
{
    struct process *process = process_self();
    struct getopt_state *state = &process->getopt;
    int *index = own_number(process, OWN_OPTIND);
    *(char **)process_variable(process, OWN_OPTARG) = NULL;
    if (*index == 0 || !state->has_begun) {
        *index = *index ? *index : 1;
        *state = (struct getopt_state){
            .has_begun = true, .first_skipped = *index, .end_skipped = *index};
    }
    if (*index !=
        state->index_left_at) /* the program moved it, and so dropped the rest of a word */
        state->letters_taken = 0;
    bool has_word = state->letters_taken > 0 || find_word(state, &request, index);
    int option = has_word ? parse_word(process, &request, index) : -1;
    state->index_left_at = *index;
    return option;
}

static int own_getopt(int argc, char **argv, const char *letters)
{
    return next_option((struct request){.argc = argc, .argv = argv, .letters = letters});
}

static int own_posix_getopt(int argc, char **argv, const char *letters)
{
    return next_option(
        (struct request){.argc = argc, .argv = argv, .letters = letters, .posix = true});
}

static int own_getopt_long(int argc, char **argv, const char *letters, const struct option *options,
                           int *index)
{
    return next_option((struct request){argc, argv, letters, options, index, .long_only = false});
}

static int own_getopt_long_only(int argc, char **argv, const char *letters,
                                const struct option *options, int *index)
{
    return next_option((struct request){argc, argv, letters, options, index, .long_only = true});
}

const struct replacement getopt_replacements[] = {
    REPLACE(getopt, own_getopt),
    REPLACE(__posix_getopt, own_posix_getopt),
    REPLACE(getopt_long, own_getopt_long),
    REPLACE(getopt_long_only, own_getopt_long_only),
    {0},
};
