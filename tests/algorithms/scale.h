/* Threads start and switch slowly under ThreadSanitizer, so there the quick tests use fewer. */
#ifndef CONVENE_TESTS_ALGORITHMS_SCALE_H
#define CONVENE_TESTS_ALGORITHMS_SCALE_H

#ifdef __SANITIZE_THREAD__
#define QUICK_RANKS(usually, under_tsan) (under_tsan)
#else
#define QUICK_RANKS(usually, under_tsan) (usually)
#endif

#endif
