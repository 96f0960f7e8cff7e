/* Starts the ranks of a native test, and lets them report failures. */
#ifndef CONVENE_TESTS_RANKS_H
#define CONVENE_TESTS_RANKS_H

#include <convene.h>

#include "support/suite.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Ranks share nothing but `arg`, which they only read: they need not be in one address space. */
typedef void rank_body(convene_comm *comm, const void *arg);

/* Teams use one protocol when each rank has a processor, and another when they share. */
enum protocol { SPACIOUS, CROWDED, PROTOCOLS };

/* Applies to the teams made from now on, whatever this machine has. */
void use_protocol(enum protocol protocol);

/* Runs `body` on every rank of a new team, once under each protocol. */
void run_ranks(int ranks, rank_body *body, const void *arg);

/* Check's own assertions write to a pipe even when they pass, which is slow and makes ranks take
 * turns. These do nothing unless they fail, and then end the test. */
#define EXPECT(condition) EXPECT_THAT(condition, "expected %s", #condition)
#define EXPECT_THAT(condition, ...) \
    ((condition) ? (void)0 : rank_failed(__FILE__, __LINE__, __VA_ARGS__))
#define EXPECT_OK(call) EXPECT_ERROR(call, CONVENE_OK, "")
/* The error's message must contain `phrase`. */
#define EXPECT_ERROR(call, code, phrase) expect_result(__FILE__, __LINE__, call, code, phrase)

__attribute__((noreturn, format(printf, 3, 4))) void rank_failed(const char *file, int line,
                                                                 const char *format, ...);
void expect_result(const char *file, int line, int result, int code, const char *phrase);

/* Zeroed, and never NULL. */
__attribute__((returns_nonnull)) void *test_allocate(size_t count, size_t size);

/* Defines a Check test whose body runs on `ranks` ranks and sees `comm`, `rank` and `size`. In a
 * loop test, `ranks` and the body may use `_i`. */
#define RANKS_TEST(name, ranks)                                                            \
    static void name##_on_rank(convene_comm *comm, int rank, int size, int _i);            \
    static void name##_body(convene_comm *comm, const void *loop)                          \
    {                                                                                      \
        name##_on_rank(comm, convene_rank(comm), convene_size(comm), *(const int *)loop);  \
    }                                                                                      \
    START_TEST(name)                                                                       \
    {                                                                                      \
        run_ranks(ranks, name##_body, &_i);                                                \
    }                                                                                      \
    END_TEST                                                                               \
    static void name##_on_rank(convene_comm *comm CK_ATTRIBUTE_UNUSED,                     \
                               int rank CK_ATTRIBUTE_UNUSED, int size CK_ATTRIBUTE_UNUSED, \
                               int _i CK_ATTRIBUTE_UNUSED)

#ifdef __cplusplus
}
#endif

#endif
