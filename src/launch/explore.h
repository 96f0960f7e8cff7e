/* Exploring a whole program. Each seed gets a process, forked before any of the program has run. */
#ifndef CONVENE_LAUNCH_EXPLORE_H
#define CONVENE_LAUNCH_EXPLORE_H

#include <stdbool.h>
#include <sys/types.h>

struct job;

/* Returns at once if there is nothing to explore. Otherwise it returns only in those processes,
 * each with its seed in the environment, and ends with the status of the last. */
void explore_if_asked(int ranks, char **argv);

/* In a run. */
void explore_note_death(const struct job *job);
bool explore_kills_each(void);

/* read(), but what one run takes from a pipe or terminal on standard input, the next gets too. */
ssize_t explore_read(int descriptor, void *buffer, size_t capacity);

#endif
