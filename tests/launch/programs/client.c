#include "libraries.h"

int main(void)
{
    solver_total += 100;
    return solver_run();
}
