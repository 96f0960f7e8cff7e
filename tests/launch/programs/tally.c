#include "libraries.h"

int tally_add(int amount)
{
    static _Atomic int total;
    return total += amount;
}
