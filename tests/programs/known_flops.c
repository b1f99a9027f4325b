/* known_flops MILLIONS MS: a loop of so many million iterations, each with 2 FLOPs and a load of 8
 * bytes; then so many ms in a function whose loops nothing counts. Prints the first's GFLOP/s. */
#include "work.h"

#include <stdio.h>

static double values[256];

APART double counted(long count, double factor)
{
    double sum = 0;
    for (long i = 0; i < count; i++)
        sum = sum * factor + ((volatile double *)values)[i & 255];
    return sum;
}

APART uint64_t uncounted(uint64_t state)
{
    do
        state = state * 6364136223846793005 + 1;
    while (state >> 46);
    return state;
}

static uint64_t wander(long ms)
{
    uint64_t state = 1;
    REPEAT_MS(ms, state = uncounted(state));
    return state;
}

int main(int argc, char **argv)
{
    long count = argument(argc, argv, 1) * 1000000;
    int64_t start_ns = thread_ns();
    double sum = counted(count, 1.0 / argc);
    printf("%f\n", 2 * (double)count / (double)(thread_ns() - start_ns));

    return wander(argument(argc, argv, 2)) >> 46 || sum != 0;
}
