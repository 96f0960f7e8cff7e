#include "mpi/window/lock.h"

void window_lock_init(struct window_lock *lock)
{
    *lock = (struct window_lock){0};
    list_init(&lock->queue);
}

static bool try_to_take(struct window_lock *lock, bool exclusive)
{
    if (lock->is_exclusive || (exclusive && lock->sharers > 0))
        return false;
    lock->is_exclusive = exclusive;
    lock->sharers += !exclusive;
    return true;
}

static void serve_queue(struct window_lock *lock)
{
    list_for_each (link, &lock->queue) {
        struct lock_claim *claim = container_of(link, struct lock_claim, link);
        if (!try_to_take(lock, claim->exclusive))
            return;
        struct rank *claimant = claim->rank; /* the claim may vanish once it is granted */
        list_remove(link);
        flag_raise(&claim->granted, true);
        rank_wake(claimant);
    }
}

bool window_lock_claim(struct window_lock *lock, struct lock_claim *claim)
{
    guard_take(&lock->guard);
    bool taken = list_is_empty(&lock->queue) && try_to_take(lock, claim->exclusive);
    if (!taken)
        list_append(&lock->queue, &claim->link);
    guard_release(&lock->guard);
    return taken;
}

bool window_lock_withdraw(struct window_lock *lock, struct lock_claim *claim)
{
    guard_take(&lock->guard);
    bool is_queued = !flag_read(&claim->granted);
    if (is_queued) {
        list_remove(&claim->link);
        serve_queue(lock);
    }
    guard_release(&lock->guard);
    return is_queued;
}

void window_lock_release(struct window_lock *lock)
{
    guard_take(&lock->guard);
    if (lock->is_exclusive)
        lock->is_exclusive = false;
    else
        lock->sharers--;
    serve_queue(lock);
    guard_release(&lock->guard);
}
