#include "counters/pmu/clock_rate.h"

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum { TRIALS = 21, TURNS = 20000, CHAIN = 256 };

/* Of registers, since some cores add a constant in no time at all. */
#if defined(__x86_64__)
#define ADD "add %1, %0"
#else
#define ADD "add %0, %0, %1"
#endif

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int compare_rates(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double lp_measure_clock_hz(void)
{
    double rates[TRIALS];
    volatile uint64_t unknown = 0x123456789;
    uint64_t sum = 0, step = unknown;
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = cpu_seconds();
        for (int turn = 0; turn < TURNS; turn++)
            __asm__ volatile(".rept %c2\n" ADD "\n.endr"
                             : "+r"(sum)
                             : "r"(step), "i"(CHAIN)
                             : "cc");
        rates[trial] = TURNS * CHAIN / (cpu_seconds() - start);
    }
    qsort(rates, TRIALS, sizeof *rates, compare_rates);
    return rates[TRIALS / 2];
}
