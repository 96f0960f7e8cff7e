#include "os/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/error.h"

static int fail_to_write(const char *path)
{
    return fail(CONVENE_ERR_FILE, "cannot write %s: %m", path);
}

/* A device or a pipe is written to, and never replaced. */
static bool is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* A new file beside `path`, with the same permissions. Its name is from malloc. */
static FILE *open_draft(const char *path, char **draft)
{
    static atomic_uint drafts;
    if (asprintf(draft, "%s.%d-%u.tmp", path, getpid(), drafts++) < 0) {
        *draft = NULL;
        return NULL;
    }
    FILE *file = fopen(*draft, "wxe");
    struct stat old;
    if (file && stat(path, &old) == 0)
        fchmod(fileno(file), old.st_mode & ACCESSPERMS);
    return file;
}

static bool can_write(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = EISDIR;
        if (S_ISDIR(status.st_mode) || access(path, W_OK) != 0)
            return false;
        if (!S_ISREG(status.st_mode))
            return true;
    }
    char *draft;
    FILE *file = open_draft(path, &draft);
    if (file) {
        fclose(file);
        unlink(draft);
    }
    free(draft);
    return file != NULL;
}

static char *absolute_path(const char *name);

/* Takes over `path`. If that is a link to a file that is yet to be made, gives that file's. */
static char *past_dangling_link(char *path, const char *directory)
{
    char target[PATH_MAX] = "", *joined;
    if (access(path, F_OK) == 0 || errno != ENOENT || readlink(path, target, sizeof target - 1) < 0)
        return path;
    free(path);
    if (asprintf(&joined, "%s/%s", *target == '/' ? "" : directory, target) < 0)
        return NULL;
    path = absolute_path(joined);
    free(joined);
    return path;
}

/* Through symbolic links, so that they stay links. That of /dev/stdout may lead nowhere. */
static char *absolute_path(const char *name)
{
    char *path = realpath(name, NULL);
    if (path)
        return path;
    const char *file = basename(name);
    char *given = file == name ? strdup(".") : strndup(name, (size_t)(file - name));
    char *directory = given ? realpath(given, NULL) : NULL;
    if (!directory || asprintf(&path, "%s/%s", directory, file) < 0)
        path = NULL;
    else
        path = past_dangling_link(path, directory);
    free(directory);
    free(given);
    return path;
}

static bool is_open_as(const char *path, int descriptor)
{
    struct stat file, stream;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && fstat(descriptor, &stream) == 0 &&
           file.st_dev == stream.st_dev && file.st_ino == stream.st_ino;
}

int replace_prepare(const char *name, char **path)
{
    *path = absolute_path(name);
    if (is_open_as(name, STDOUT_FILENO) || is_open_as(name, STDERR_FILENO))
        return fail(CONVENE_ERR_FILE, "cannot write %s: the program's own output goes to that file",
                    name);
    return *path && can_write(*path) ? CONVENE_OK : fail_to_write(name);
}

int replace_file(const char *path, int (*print)(FILE *file, const void *subject),
                 const void *subject)
{
    char *draft = NULL;
    FILE *file = is_special(path) ? fopen(path, "we") : open_draft(path, &draft);
    int error = file ? print(file, subject) : fail_to_write(path);
    if (!error && (fflush(file) != 0 || ferror(file) || (draft && fsync(fileno(file)) != 0)))
        error = fail_to_write(path);
    if (file && fclose(file) != 0 && !error)
        error = fail_to_write(path);
    if (!error && draft && rename(draft, path) != 0)
        error = fail_to_write(path);
    if (error && file && draft)
        unlink(draft);
    free(draft);
    return error;
}
