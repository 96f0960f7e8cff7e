#include "os/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t message_key;
static bool have_key;

/* Stands in for a message that there was no memory for. */
static _Thread_local int latest_code;

static void create_key(void)
{
    have_key = pthread_key_create(&message_key, free) == 0;
}

static char *current_message(void)
{
    pthread_once(&key_once, create_key);
    return have_key ? pthread_getspecific(message_key) : NULL;
}

char *error_take(void)
{
    char *message = current_message();
    if (message)
        pthread_setspecific(message_key, NULL);
    return message;
}

int error_restore(int code, char *message)
{
    free(error_take());
    if (!have_key || pthread_setspecific(message_key, message) != 0)
        free(message);
    latest_code = code;
    return code;
}

int convene_set_error(int code, const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    va_end(arguments);
    return error_restore(code, message);
}

const char *convene_error_message(void)
{
    const char *message = current_message();
    return message ? message : convene_error_name(latest_code);
}

const char *convene_error_name(int code)
{
    static const char *const names[] = {
        [CONVENE_OK] = "no error",
        [CONVENE_ERR_ARGUMENT] = "bad argument",
        [CONVENE_ERR_MISMATCH] = "ranks disagree",
        [CONVENE_ERR_TRUNCATED] = "message truncated",
        [CONVENE_ERR_RANK_LEFT] = "a rank has left",
        [CONVENE_ERR_NO_MEMORY] = "out of memory",
        [CONVENE_ERR_NO_THREADS] = "out of threads",
        [CONVENE_ERR_DEADLOCK] = "deadlock",
        [CONVENE_ERR_RANK_FAILED] = "a rank has failed",
        [CONVENE_ERR_REVOKED] = "communicator revoked",
        [CONVENE_ERR_TRANSPORT] = "error between processes",
        [CONVENE_ERR_MISUSE] = "buffer or request misused",
        [CONVENE_ERR_FILE] = "cannot write a file",
        [CONVENE_ERR_FAILURE_PENDING] = "a possible sender has failed",
    };
    return code >= 0 && (size_t)code < array_length(names) ? names[code] : "unknown error";
}
