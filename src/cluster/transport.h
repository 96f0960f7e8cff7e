/* All that passes between the two libraries. libconvene knows how a job spans processes but moves
 * no byte between them, so that it needs only libc. libconvene-cluster moves the bytes with MPI. */
#ifndef CONVENE_CLUSTER_TRANSPORT_H
#define CONVENE_CLUSTER_TRANSPORT_H

#include <convene.h>

/* Changes with this file, so that libraries of different releases refuse each other. */
enum { TRANSPORT_VERSION = 2 };

enum { MOST_FLIGHT_BYTES = 1 << 30 };

/* A send or receive that has begun. */
struct flight {
    _Alignas(void *) char handle[sizeof(void *)];
};

struct peer {
    int64_t threads;
    uint64_t processors; /* the same for processes that run on the same ones */
};

/* Bytes from one process to another with one tag arrive in order. Only `agree` and `discard` wait,
 * and no two functions are called at once. Each returns CONVENE_OK, or an error with its message.
 */
struct transport {
    int version;
    int process, processes;
    const struct peer *peers; /* by process */
    int most_tag;

    /* Before all else. Fails in every process if any passes an error. */
    int (*agree)(const struct transport *, int error);
    int (*send)(const struct transport *, const void *data, size_t bytes, int to, int tag,
                struct flight *);
    int (*receive)(const struct transport *, void *buffer, size_t bytes, int from, int tag,
                   struct flight *);
    /* A receive from any process that is set up once, and begun by `listen` each time. */
    int (*open_listener)(const struct transport *, void *buffer, size_t bytes, int tag,
                         struct flight *);
    int (*listen)(struct flight *);
    int (*close_listener)(struct flight *);
    /* A flight that has landed or failed is over. `*from` is set for a receive that has landed. */
    int (*test)(struct flight *, bool *landed, int *from);
    /* Withdraws a receive. It must still be tested until it lands. */
    int (*cancel)(struct flight *);
    /* Takes in and drops what has come with no receive to meet it, up to the first with `kept_tag`.
     * Its senders could not finish otherwise. */
    int (*discard)(const struct transport *, int kept_tag);
    /* Ends every process, saying why. */
    void (*abort)(const struct transport *, int status, const char *reason);
};

/* convene_run(), for one process of several. Returns the same on all of them. */
__attribute__((visibility("default"))) int
convene_private_run_across(const struct transport *transport,
                           int (*body)(convene_comm *comm, void *arg), void *arg);

#endif
