#include "os/leaks.h"

#include <dlfcn.h>
#include <pthread.h>

struct sanitizer {
    void (*ignore)(const void *object); /* takes any word */
    void *(*fake_stack)(void);          /* where AddressSanitizer may have moved the locals */
    void *(*find_frame)(void *fake_stack, void *address, void **begin, void **end);
};

/* The gaps between locals are poisoned. */
#define READS_ANY_WORD __attribute__((no_sanitize("address", "thread"), noinline))

static READS_ANY_WORD void forgive_frame(const struct sanitizer *sanitizer, void *address)
{
    void *begin, *end;
    if (sanitizer->fake_stack &&
        sanitizer->find_frame(sanitizer->fake_stack(), address, &begin, &end))
        for (void **word = begin; word < (void **)end; word++)
            sanitizer->ignore(*word);
}

static READS_ANY_WORD void forgive_callers(const struct sanitizer *sanitizer, void **top)
{
    for (void **word = __builtin_frame_address(0); word < top; word++) {
        sanitizer->ignore(*word);
        forgive_frame(sanitizer, *word);
    }
}

void leaks_forgive_stack(void)
{
    struct sanitizer sanitizer = {dlsym(RTLD_DEFAULT, "__lsan_ignore_object"),
                                  dlsym(RTLD_DEFAULT, "__asan_get_current_fake_stack"),
                                  dlsym(RTLD_DEFAULT, "__asan_addr_is_in_fake_stack")};
    pthread_attr_t attributes;
    if (!sanitizer.ignore || pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    void *bottom;
    size_t bytes;
    pthread_attr_getstack(&attributes, &bottom, &bytes);
    pthread_attr_destroy(&attributes);
    __builtin_unwind_init(); /* moves the callers' registers to the stack */
    forgive_callers(&sanitizer, (void **)((char *)bottom + bytes));
}
