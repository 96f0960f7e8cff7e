/* convene-run looks into whatever file it is given, before the system has judged it. */
#include "fuzz.h"
#include "tools/run/program.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct program program;
    bool is_found = program_find(as_file(data, size), &program);
    assert(is_found && memchr(program.other_mpi, '\0', sizeof program.other_mpi) &&
           memchr(program.sanitizer, '\0', sizeof program.sanitizer));
    return 0;
}
