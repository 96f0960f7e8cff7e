#include "mpi/error_codes.h"

#include <stdio.h>

#include "mpi/binding.h"

#define CLASS(name, text) [MPI_ERR_##name] = {"MPI_ERR_" #name, text}
static const struct {
    const char *name, *text;
} classes[] = {
    [MPI_SUCCESS] = {"MPI_SUCCESS", "no error"},
    CLASS(BUFFER, "bad buffer"),
    CLASS(COUNT, "bad count"),
    CLASS(TYPE, "bad datatype"),
    CLASS(TAG, "bad tag"),
    CLASS(COMM, "bad communicator"),
    CLASS(RANK, "bad rank"),
    CLASS(REQUEST, "bad request"),
    CLASS(ROOT, "bad root"),
    CLASS(GROUP, "bad group"),
    CLASS(OP, "bad operator"),
    CLASS(TOPOLOGY, "bad topology"),
    CLASS(DIMS, "bad dimensions"),
    CLASS(ARG, "bad argument"),
    CLASS(UNKNOWN, "unknown error"),
    CLASS(TRUNCATE, "message truncated"),
    CLASS(OTHER, "error of no other class"),
    CLASS(INTERN, "error inside MPI"),
    CLASS(PENDING, "request still pending"),
    CLASS(IN_STATUS, "the statuses hold the errors"),
    CLASS(ACCESS, "access denied"),
    CLASS(AMODE, "bad file access mode"),
    CLASS(ASSERT, "bad assertion"),
    CLASS(BAD_FILE, "bad file name"),
    CLASS(BASE, "bad base address"),
    CLASS(CONVERSION, "data conversion failed"),
    CLASS(DISP, "bad displacement"),
    CLASS(DUP_DATAREP, "data representation already registered"),
    CLASS(FILE_EXISTS, "file exists"),
    CLASS(FILE_IN_USE, "file in use"),
    CLASS(FILE, "bad file"),
    CLASS(INFO_KEY, "bad info key"),
    CLASS(INFO_NOKEY, "no such info key"),
    CLASS(INFO_VALUE, "bad info value"),
    CLASS(INFO, "bad info object"),
    CLASS(IO, "input or output failed"),
    CLASS(KEYVAL, "bad attribute key"),
    CLASS(LOCKTYPE, "bad lock type"),
    CLASS(NAME, "no such service name"),
    CLASS(NO_MEM, "out of memory"),
    CLASS(NOT_SAME, "ranks disagree"),
    CLASS(NO_SPACE, "out of space"),
    CLASS(NO_SUCH_FILE, "no such file"),
    CLASS(PORT, "bad port name"),
    CLASS(QUOTA, "quota exceeded"),
    CLASS(READ_ONLY, "file is read-only"),
    CLASS(RMA_ATTACH, "memory cannot be attached"),
    CLASS(RMA_CONFLICT, "accesses to a window conflict"),
    CLASS(RMA_RANGE, "access outside a window"),
    CLASS(RMA_SHARED, "memory cannot be shared"),
    CLASS(RMA_SYNC, "window wrongly synchronised"),
    CLASS(SERVICE, "bad service name"),
    CLASS(SIZE, "bad size"),
    CLASS(SPAWN, "processes cannot be spawned"),
    CLASS(UNSUPPORTED_DATAREP, "unsupported data representation"),
    CLASS(UNSUPPORTED_OPERATION, "unsupported operation"),
    CLASS(WIN, "bad window"),
    CLASS(RMA_FLAVOR, "wrong kind of window"),
    CLASS(PROC_ABORTED, "a rank has aborted"),
    CLASS(VALUE_TOO_LARGE, "value too large"),
    CLASS(SESSION, "bad session"),
    CLASS(ERRHANDLER, "bad error handler"),
    CLASS(ABI, "ABI cannot be set"),
    [MPIX_ERR_PROC_FAILED] = {"MPIX_ERR_PROC_FAILED", "process failure"},
    [MPIX_ERR_PROC_FAILED_PENDING] = {"MPIX_ERR_PROC_FAILED_PENDING",
                                      "process failure, with the request still pending"},
    [MPIX_ERR_REVOKED] = {"MPIX_ERR_REVOKED", "communicator revoked"},
};

enum { CLASS_COUNT = array_length(classes), FIRST_ADDED = MPI_ERR_LASTCODE + 1 };

struct error_codes {
    char *latest[CLASS_COUNT];
    struct added_code {
        int error_class; /* itself, for a class; MPI_SUCCESS once removed */
        char *text;
    } * added; /* from FIRST_ADDED to `last_used` */
    int last_used;
};

const char *mpi_error_name(int code)
{
    return code >= 0 && code < CLASS_COUNT ? classes[code].name : NULL;
}

int mpi_class_of_core_error(int code)
{
    switch (code) {
    case CONVENE_ERR_ARGUMENT:
        return MPI_ERR_ARG;
    case CONVENE_ERR_MISMATCH:
        return MPI_ERR_NOT_SAME;
    case CONVENE_ERR_TRUNCATED:
        return MPI_ERR_TRUNCATE;
    case CONVENE_ERR_MISUSE:
        return MPI_ERR_BUFFER;
    case CONVENE_ERR_NO_MEMORY:
        return MPI_ERR_NO_MEM;
    case CONVENE_ERR_FILE:
        return MPI_ERR_IO;
    case CONVENE_ERR_RANK_FAILED:
        return MPIX_ERR_PROC_FAILED;
    case CONVENE_ERR_FAILURE_PENDING:
        return MPIX_ERR_PROC_FAILED_PENDING;
    case CONVENE_ERR_REVOKED:
        return MPIX_ERR_REVOKED;
    default:
        return MPI_ERR_OTHER;
    }
}

/* NULL without memory. */
static struct error_codes *codes_of(struct mpi_rank *self)
{
    if (!self->commons.error_codes &&
        (self->commons.error_codes = calloc(1, sizeof *self->commons.error_codes)))
        self->commons.error_codes->last_used = MPI_ERR_LASTCODE;
    return self->commons.error_codes;
}

void error_codes_free(struct error_codes *codes)
{
    if (!codes)
        return;
    for (int i = 0; i < CLASS_COUNT; i++)
        free(codes->latest[i]);
    for (int i = 0; i <= codes->last_used - FIRST_ADDED; i++)
        free(codes->added[i].text);
    free(codes->added);
    free(codes);
}

void error_codes_remember(struct mpi_rank *self, const char *function, int error)
{
    USE_COMMONS(self);
    struct error_codes *codes = codes_of(self);
    if (!codes || !mpi_error_name(error))
        return;
    char **latest = &codes->latest[error];
    free(*latest);
    if (asprintf(latest, "%s: %s: %s", classes[error].text, function, convene_error_message()) < 0)
        *latest = NULL;
}

const int *error_codes_last_used(struct mpi_rank *self)
{
    USE_COMMONS(self);
    return codes_of(self) ? &self->commons.error_codes->last_used : NULL;
}

static struct added_code *added_code(const struct mpi_rank *self, int code)
{
    const struct error_codes *codes = self->commons.error_codes;
    if (!codes || code < FIRST_ADDED || code > codes->last_used)
        return NULL;
    struct added_code *added = &codes->added[code - FIRST_ADDED];
    return added->error_class == MPI_SUCCESS ? NULL : added;
}

static int find_added(const struct mpi_rank *self, int code, struct added_code **added)
{
    if (!(*added = added_code(self, code)))
        return fail(MPI_ERR_ARG, "%d is not an error code that this rank has added", code);
    return MPI_SUCCESS;
}

/* NULL if there is no such code. */
static const char *text_of(const struct mpi_rank *self, int code)
{
    const struct added_code *added = added_code(self, code);
    if (added)
        return added->text ? added->text : "";
    if (!mpi_error_name(code))
        return NULL;
    const char *latest = self->commons.error_codes ? self->commons.error_codes->latest[code] : NULL;
    return latest ? latest : classes[code].text;
}

void error_codes_explain_raised(struct mpi_rank *self, int code)
{
    USE_COMMONS(self);
    const char *text = text_of(self, code);
    convene_set_error(code, "the program raised error %d: %s", code, text ? text : "no such code");
}

MPI_ANYTIME_FUNCTION(Error_string, (int, code), (char *, string), (int *, length))
{
    const char *text = text_of(self, code);
    if (!text)
        return fail(MPI_ERR_ARG, "%d is not an error code", code);
    return mpi_give_string(text, MPI_MAX_ERROR_STRING, string, length);
}

MPI_ANYTIME_FUNCTION(Error_class, (int, code), (int *, error_class))
{
    TRY(need(error_class));
    const struct added_code *added = added_code(self, code);
    if (!added && (code < 0 || code > MPI_ERR_LASTCODE))
        return fail(MPI_ERR_ARG, "%d is not an error code", code);
    *error_class = added ? added->error_class : code;
    return MPI_SUCCESS;
}

/* `error_class` is MPI_SUCCESS for a code that is a class itself. */
static int add_code(struct mpi_rank *self, int error_class, int *code)
{
    struct error_codes *codes = codes_of(self);
    if (!codes)
        return fail_no_memory();
    size_t count = (size_t)(codes->last_used - MPI_ERR_LASTCODE);
    struct added_code *added = reallocarray(codes->added, count + 1, sizeof *added);
    if (!added)
        return fail_no_memory();
    *code = ++codes->last_used;
    added[count] = (struct added_code){error_class ? error_class : *code, NULL};
    codes->added = added;
    return MPI_SUCCESS;
}

static int remove_code(struct mpi_rank *self, struct added_code *added)
{
    if (added->text)
        return fail(MPI_ERR_OTHER, "its string must be removed first");
    added->error_class = MPI_SUCCESS;
    int *last_used = &self->commons.error_codes->last_used;
    while (*last_used >= FIRST_ADDED && !added_code(self, *last_used))
        --*last_used;
    return MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Add_error_class, (int *, error_class))
{
    TRY(need(error_class));
    return add_code(self, MPI_SUCCESS, error_class);
}

MPI_ANYTIME_FUNCTION(Add_error_code, (int, error_class), (int *, code))
{
    TRY(need(code));
    const struct added_code *added = added_code(self, error_class);
    if (added ? added->error_class != error_class
              : error_class == MPI_SUCCESS || !mpi_error_name(error_class))
        return fail(MPI_ERR_ARG, "%d is not an error class", error_class);
    return add_code(self, error_class, code);
}

MPI_ANYTIME_FUNCTION(Add_error_string, (int, code), (const char *, string))
{
    struct added_code *added;
    TRY(find_added(self, code, &added));
    TRY(need(string));
    char *text = strdup(string);
    if (!text)
        return fail_no_memory();
    free(added->text);
    added->text = text;
    return MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Remove_error_class, (int, error_class))
{
    struct added_code *added;
    TRY(find_added(self, error_class, &added));
    if (added->error_class != error_class)
        return fail(MPI_ERR_ARG, "%d is an error code, not a class", error_class);
    for (int code = error_class + 1; code <= self->commons.error_codes->last_used; code++)
        if (added[code - error_class].error_class == error_class)
            return fail(MPI_ERR_OTHER, "its code %d must be removed first", code);
    return remove_code(self, added);
}

MPI_ANYTIME_FUNCTION(Remove_error_code, (int, code))
{
    struct added_code *added;
    TRY(find_added(self, code, &added));
    if (added->error_class == code)
        return fail(MPI_ERR_ARG, "%d is an error class, not a code", code);
    return remove_code(self, added);
}

MPI_ANYTIME_FUNCTION(Remove_error_string, (int, code))
{
    struct added_code *added;
    TRY(find_added(self, code, &added));
    if (!added->text)
        return fail(MPI_ERR_ARG, "error code %d has no string", code);
    free(added->text);
    added->text = NULL;
    return MPI_SUCCESS;
}
