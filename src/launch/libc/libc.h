/* The state of the C and C++ libraries that each rank has to itself.
 *
 * Each file here gives a table of replacements, which are bound in the ranks' images and nowhere
 * else. Other code gets the real functions, and the replacements call them by their own names. */
#ifndef CONVENE_LAUNCH_LIBC_LIBC_H
#define CONVENE_LAUNCH_LIBC_LIBC_H

#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "launch/image/image.h"
#include "launch/output.h"

struct process;

enum libc_variable {
    OWN_STDIN, /* these three are numbered as their descriptors are */
    OWN_STDOUT,
    OWN_STDERR,
    OWN_OPTARG,
    OWN_OPTIND,
    OWN_OPTERR,
    OWN_OPTOPT,
    OWN_CIN,
    OWN_COUT,
    OWN_CERR,
    OWN_CLOG,
    OWN_SINGLE_THREADED,
};

struct substitutes libc_substitutes(void);

/* Once for the job, and then once for each rank. */
void libc_start(void);
void libc_init(struct process *process);

/* exit.c and err.c */

struct exit_state {
    pthread_mutex_t lock;
    struct exit_handler *thread_locals; /* destructors of the main thread's; latest first */
    struct exit_handler *handlers;
    struct exit_handler *quick_handlers;
    bool has_destructed;
};

extern const struct replacement exit_replacements[], err_replacements[];
_Noreturn void exit_process(int status);

/* getopt.c */

struct getopt_state {
    bool has_begun;
    int index_left_at;
    int letters_taken;              /* from the word at optind, as in "-abc" */
    int first_skipped, end_skipped; /* the operands that were passed over */
};

extern const struct replacement getopt_replacements[];
void getopt_init(struct process *process);

/* handlers.c */

struct handlers_state {
    struct sigaction *_Atomic actions[NSIG];
};

extern const struct replacement handler_replacements[];
void handlers_start(void);

/* plugins.c */

extern const struct replacement plugin_replacements[];

/* random.c */

struct random_state {
    pthread_mutex_t lock;
    struct random_data random;
    int32_t first_table[32];
    char *table; /* the one in use */
    struct drand48_data rand48;
};

extern const struct replacement random_replacements[];
void random_init(struct process *process);

/* statics.c */

struct statics_state {
    char *rest_of_tokens;
    struct tm time;
    char time_text[64];
    struct hsearch_data table;
    pthread_mutex_t critical_section;
};

extern const struct replacement statics_replacements[];

/* system.c */

extern const struct replacement system_replacements[];
void system_start(void);
void directory_make_private(void);

/* stdio.c and iostream.c */

struct stdio_state {
    FILE *files[3];
    int input;                /* the descriptor, or -1 if there is nothing to read */
    struct outlet outlets[2]; /* standard output and error */
    void *stream_buffers[4];  /* of the C++ streams, which a program may point elsewhere */
};

extern const struct replacement stdio_replacements[], input_replacements[], iostream_replacements[];
void stdio_start(void);
void stdio_init(struct process *process);
void stdio_finish(struct process *process);
FILE *input_open(struct process *process);
void iostream_start(void); /* before stdio_start(), since the wide streams need real files */
void iostream_follow_stdio(void);
void iostream_init(struct process *process);

/* At least as large as any of libstdc++'s standard streams. */
enum { IOSTREAM_BYTES = 320 };

#endif
