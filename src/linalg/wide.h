/* Loops that gain from wider vectors than the baseline has. */
#ifndef CONVENE_LINALG_WIDE_H
#define CONVENE_LINALG_WIDE_H

#include <limits.h> /* any libc header, for __GLIBC__ */

#ifdef __has_feature
#if __has_feature(thread_sanitizer) && !defined(__SANITIZE_THREAD__)
#define __SANITIZE_THREAD__ 1
#endif
#endif

/* Builds a static function for AVX2 as well, and lets the loader choose. ThreadSanitizer cannot run
 * the code that chooses, which comes before its own start. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif

#endif
