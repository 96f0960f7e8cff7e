#include "linalg/agree.h"

#include <stdio.h>

enum { MESSAGE_BYTES = 512 };

int share_first_error(convene_comm *comm, int error)
{
    char message[MESSAGE_BYTES] = "";
    if (error)
        snprintf(message, sizeof message, "%s", convene_error_message());

    CONVENE_PAIR(int32_t) own = {error ? convene_rank(comm) : INT32_MAX, error}, first;
    int broken = convene_allreduce(comm, &own, &first, 1, CONVENE_INT32_INT, CONVENE_MINLOC);
    if (broken || first.index == CONVENE_OK)
        return broken;

    broken = convene_bcast(comm, message, sizeof message, CONVENE_BYTE, first.value);
    return broken ? broken : fail(first.index, "rank %d: %s", first.value, message);
}

int check_settings(convene_comm *comm, const struct setting *settings, size_t count)
{
    /* The least value is minus the greatest negation, so one reduction finds both ends. */
    double ends[MAX_SETTINGS][2];
    for (size_t i = 0; i < count; i++) {
        ends[i][0] = -settings[i].value;
        ends[i][1] = settings[i].value;
    }
    int error =
        convene_allreduce(comm, CONVENE_IN_PLACE, ends, 2 * count, CONVENE_DOUBLE, CONVENE_MAX);
    for (size_t i = 0; !error && i < count; i++)
        if (-ends[i][0] != ends[i][1])
            error = fail(CONVENE_ERR_MISMATCH, "ranks disagree on %s: from %.15g to %.15g",
                         settings[i].name, -ends[i][0], ends[i][1]);
    return error;
}
