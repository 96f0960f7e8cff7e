/* convene-run. It only prepares the environment and then becomes the command, so signals, the
 * terminal and debuggers reach the job directly. The MPI library starts the ranks. */
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launch/variables.h"
#include "tools/run/options.h"
#include "tools/run/program.h"

/* The MPI program need not be the first word: a wrapper may come before it. If none is linked
 * to MPI directly, the first stands in, and the result says whether any might be indirectly. */
static bool find_mpi_program(char **command, struct program *program)
{
    bool may_use_mpi = false;
    for (char **word = command; *word; word++) {
        if (!program_find(*word, program))
            continue;
        if (*program->other_mpi)
            errx(EXIT_CANNOT_RUN,
                 "%s was built for another MPI: it needs %s. Build it again with "
                 "convene-cc or convene-c++",
                 *word, program->other_mpi);
        if (program->uses_standard_abi)
            return true;
        may_use_mpi |= program->may_use_mpi;
    }
    program_find(*command, program);
    return may_use_mpi;
}

/* Makes the program load our library, even if it was built against another with the same ABI. */
static void select_library(const struct program *program)
{
    variable_prepend("LD_LIBRARY_PATH", MPI_LIBRARY_FOLDER);
    if (!program->fixes_search_path)
        return;
    variable_prepend("LD_PRELOAD", MPI_LIBRARY_FOLDER "/" MPI_LIBRARY);
    if (*program->sanitizer)
        variable_prepend("LD_PRELOAD", program->sanitizer);
}

int main(int argc, char **argv)
{
    char **command = options_apply(argv + (argc > 0));
    if (!*command)
        errx(EXIT_USAGE, "no program was given; try --help");
    for (char **word = command; *word; word++)
        if (strcmp(*word, ":") == 0)
            errx(EXIT_USAGE, "\":\" asks for several programs, but all ranks run the same one");
    if (setenv(VARIABLE_RANKS, "1", false) != 0)
        err(EXIT_FAILURE, "cannot set %s", VARIABLE_RANKS);

    struct program first, program;
    bool exists = program_find(*command, &first);
    if (!find_mpi_program(command, &program) && exists)
        warnx("note: %s is not an MPI program, so it runs once; any that it starts gets the ranks",
              *command);
    select_library(&program);
    execvp(exists ? first.path : *command, command);
    if (!exists && access(*command, F_OK) == 0)
        errx(EXIT_CANNOT_RUN, "cannot run %s: it is not an executable file, as convene-cc makes",
             *command);
    err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", *command);
}
