#include <stdatomic.h>

#include "libraries.h"

int tally_add(int amount)
{
    static _Atomic int total;
    return atomic_fetch_add(&total, amount) + amount;
}
