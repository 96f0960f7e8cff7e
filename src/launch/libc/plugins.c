/* Symbols that a program looks up as it runs. */
#include <dlfcn.h>

#include "launch/image/sharing.h"
#include "launch/process.h"
#include "launch/variables.h"

static void *look_up(void *handle, const char *name)
{
    /* The loader takes "next" to mean after this library, but a profiler wants this very one. */
    if (handle == RTLD_NEXT && strncmp(name, "MPI_", 4) == 0)
        handle = dlopen(MPI_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    return dlsym(handle, name);
}

/* The loader finds the originals. */
static void *own_dlsym(void *handle, const char *name)
{
    if (handle != RTLD_DEFAULT && handle != RTLD_NEXT)
        sharing_warn_of_plugin(handle);
    return (void *)image_translate(process_self()->image, (uintptr_t)look_up(handle, name));
}

const struct replacement plugin_replacements[] = {
    REPLACE(dlsym, own_dlsym),
    {0},
};
