#ifndef CONVENE_JOB_OPTIONS_H
#define CONVENE_JOB_OPTIONS_H

#include <convene.h>

/* Copies `given` or, if it is NULL, reads the environment. Afterwards `seeded` is set whenever
 * there is a seed. */
int options_resolve(const convene_options *given, convene_options *options);

/* Calls `run` once or, to explore, with one seed after another until it returns nonzero. Returns
 * its last value, and leaves the last seed in `options`. */
int options_run_each_seed(convene_options *options,
                          int (*run)(const convene_options *options, void *arg), void *arg);

#endif
