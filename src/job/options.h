#ifndef CONVENE_JOB_OPTIONS_H
#define CONVENE_JOB_OPTIONS_H

#include <convene.h>

/* Copies `given` or, if it is NULL, reads the environment. Afterwards `seeded` is set whenever
 * there is a seed. */
int options_resolve(const convene_options *given, convene_options *options);

/* The variable of the first option that the environment takes from its default, or NULL. */
const char *options_first_set(void);

#endif
