/* Error handlers. One lives, and keeps its handle, while the program or any object refers to it. */
#include "mpi/binding.h"
#include "mpi/error_codes.h"

struct mpi_errhandler {
    MPI_Errhandler handle;
    const struct handle_kind *serves;
    error_function *function;
    int held; /* how often the program has yet to free it */
    int objects;
};

static void free_if_unused(struct mpi_rank *self, struct mpi_errhandler *handler)
{
    if (handler->held == 0 && handler->objects == 0) {
        handle_destroy(&self->commons.handles, handler->handle);
        free(handler);
    }
}

static void discard(struct mpi_rank *self, void *object)
{
    struct mpi_errhandler *handler = object;
    handler->held = 0;
    free_if_unused(self, handler);
}

static bool is_held(const void *object)
{
    return ((const struct mpi_errhandler *)object)->held > 0;
}

static const struct handle_kind errhandler_kind = {.noun = "error handler",
                                                   .null_name = "MPI_ERRHANDLER_NULL",
                                                   .null = MPI_ERRHANDLER_NULL,
                                                   .error = MPI_ERR_ERRHANDLER,
                                                   .discard = discard,
                                                   .is_held = is_held};

/* A predefined one gives NULL. */
static int find(struct mpi_rank *self, MPI_Errhandler handle, struct mpi_errhandler **handler)
{
    *handler = handle_object(&self->commons.handles, &errhandler_kind, handle);
    if (*handler || handle == MPI_ERRORS_RETURN || is_fatal(predefined_handler(handle)))
        return MPI_SUCCESS;
    return handle_error(&self->commons.handles, &errhandler_kind, handle);
}

int mpi_errhandler_create(struct mpi_rank *self, const struct handle_kind *kind,
                          error_function *function, MPI_Errhandler *errhandler)
{
    USE_COMMONS(self);
    commons->call = self->core->call;
    TRY(need(function));
    TRY(need(errhandler));
    void *handle;
    struct mpi_errhandler *handler =
        handle_allocate(&self->commons.handles, &errhandler_kind, sizeof *handler, &handle);
    if (!handler)
        return MPI_ERR_NO_MEM;
    *handler = (struct mpi_errhandler){handle, kind, function, .held = 1};
    *errhandler = handle;
    return MPI_SUCCESS;
}

void mpi_errhandler_drop(struct mpi_rank *self, struct mpi_object *object)
{
    if (!object->errhandler)
        return;
    USE_COMMONS(self);
    object->errhandler->objects--;
    free_if_unused(self, object->errhandler);
    object->errhandler = NULL;
}

void mpi_errhandler_inherit(struct mpi_rank *self, struct mpi_object *to,
                            const struct mpi_object *from)
{
    to->on_error = from->on_error;
    to->handler_was_set = from->handler_was_set;
    if ((to->errhandler = from->errhandler)) {
        USE_COMMONS(self);
        to->errhandler->objects++;
    }
}

int mpi_errhandler_set(struct mpi_rank *self, struct mpi_object *object, MPI_Errhandler errhandler)
{
    USE_COMMONS(self);
    struct mpi_errhandler *handler;
    TRY(find(self, errhandler, &handler));
    if (handler && handler->serves != object->kind)
        return fail(MPI_ERR_ERRHANDLER, "the error handler was made for a %s, not a %s",
                    handler->serves->noun, object->kind->noun);
    if (handler == object->errhandler && handler)
        return MPI_SUCCESS;
    mpi_errhandler_drop(self, object);
    mpi_errhandler_inherit(self, object,
                           &(struct mpi_object){.errhandler = handler,
                                                .on_error = handler
                                                                ? handler->function
                                                                : predefined_handler(errhandler),
                                                .handler_was_set = true});
    return MPI_SUCCESS;
}

int mpi_errhandler_get(struct mpi_rank *self, const struct mpi_object *object,
                       MPI_Errhandler *errhandler)
{
    TRY(need(errhandler));
    if (object->errhandler) {
        USE_COMMONS(self);
        object->errhandler->held++;
        *errhandler = object->errhandler->handle;
    } else {
        *errhandler = (MPI_Errhandler)(uintptr_t)object->on_error;
    }
    return MPI_SUCCESS;
}

int mpi_errhandler_call(struct mpi_rank *self, const struct mpi_object *object, int code)
{
    error_codes_explain_raised(self, code);
    struct handler handler = mpi_handler_of(self, object);
    struct suspended_call suspended = mpi_suspend(self);
    mpi_raise(self, handler, suspended.call, code);
    mpi_resume(self, suspended);
    return MPI_SUCCESS;
}

MPI_ANYTIME_FUNCTION(Errhandler_free, (MPI_Errhandler *, errhandler))
{
    struct mpi_errhandler *handler;
    TRY(need(errhandler));
    TRY(find(self, *errhandler, &handler));
    if (handler) {
        if (handler->held == 0)
            return fail(MPI_ERR_ERRHANDLER, "the error handler has been freed");
        handler->held--;
        free_if_unused(self, handler);
    }
    *errhandler = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}

MPI_COMMON_CONVERSIONS(Errhandler, MPI_Errhandler);
