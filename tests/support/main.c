#include "support/suite.h"

#include <stdlib.h>

int main(void)
{
    /* The timeout is there to end a hang, not to judge speed on a busy machine. */
    setenv("CK_DEFAULT_TIMEOUT", "300", 0);
    if (!getenv("CK_INCLUDE_TAGS"))
        setenv("CK_EXCLUDE_TAGS", "slow", 0);
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
