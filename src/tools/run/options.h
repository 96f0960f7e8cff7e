/* convene-run's options. Each takes effect on the environment, where the library finds it. */
#ifndef CONVENE_TOOLS_RUN_OPTIONS_H
#define CONVENE_TOOLS_RUN_OPTIONS_H

/* As the shell has them. */
enum { EXIT_USAGE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Gives the words that follow the options: the command. Exits on a mistake. */
char **options_apply(char **words);

/* Puts an item at the front of a variable's colon-separated list. */
void variable_prepend(const char *variable, const char *item);

#endif
