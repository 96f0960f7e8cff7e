#include "mpi/window/lock.h"

void window_lock_init(struct window_lock *lock)
{
    *lock = (struct window_lock){.lost_holder = -1};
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
        bool is_granted = try_to_take(lock, claim->exclusive);
        if (!is_granted && lock->lost_holder < 0)
            return;
        struct rank *claimant = claim->rank; /* the claim may vanish once it is answered */
        list_remove(link);
        claim->lost_holder = lock->lost_holder;
        flag_raise(&claim->answer, is_granted ? LOCK_GRANTED : LOCK_REFUSED);
        rank_wake(claimant);
    }
}

bool window_lock_claim(struct window_lock *lock, struct lock_claim *claim)
{
    guard_take(&lock->guard);
    bool taken = list_is_empty(&lock->queue) && try_to_take(lock, claim->exclusive);
    if (!taken) {
        list_append(&lock->queue, &claim->link);
        serve_queue(lock);
    }
    guard_release(&lock->guard);
    return taken;
}

static void let_go(struct window_lock *lock)
{
    if (lock->is_exclusive)
        lock->is_exclusive = false;
    else
        lock->sharers--;
}

void window_lock_withdraw(struct window_lock *lock, struct lock_claim *claim)
{
    guard_take(&lock->guard);
    list_remove(&claim->link);
    if (flag_read(&claim->answer) == LOCK_GRANTED)
        let_go(lock);
    serve_queue(lock);
    guard_release(&lock->guard);
}

void window_lock_release(struct window_lock *lock)
{
    guard_take(&lock->guard);
    let_go(lock);
    serve_queue(lock);
    guard_release(&lock->guard);
}

void window_lock_abandon(struct window_lock *lock, int holder)
{
    guard_take(&lock->guard);
    lock->lost_holder = holder;
    serve_queue(lock);
    guard_release(&lock->guard);
}
