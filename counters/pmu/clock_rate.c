#include "counters/pmu/clock_rate.h"

#include <math.h>
#include <stdbool.h>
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

static int64_t ns_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* In seconds. Without optimisation, `register` keeps the sum out of memory. */
static double time_chains(int turns, clockid_t clock)
{
    volatile uint64_t unknown = 0x123456789;
    register uint64_t sum = 0, step = unknown;

    int64_t start_ns = ns_of(clock);
    for (register int turn = 0; turn < turns; turn++)
        __asm__ volatile(".rept %c2\n" ADD "\n.endr" : "+r"(sum) : "r"(step), "i"(CHAIN) : "cc");
    return (double)(ns_of(clock) - start_ns) / 1e9;
}

static int compare_rates(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double lp_measure_clock_hz(void)
{
    double rates[TRIALS];
    for (int trial = 0; trial < TRIALS; trial++)
        rates[trial] = TURNS * CHAIN / time_chains(TURNS, CLOCK_THREAD_CPUTIME_ID);

    qsort(rates, TRIALS, sizeof *rates, compare_rates);
    return rates[TRIALS / 2];
}

/* Whatever disturbs a trial makes it longer. The difference of two lengths is free of the time that
 * it takes to read the clock. */
double lp_glance_at_clock_hz(void)
{
    enum { GLANCES = 6, FEW_TURNS = 8, MANY_TURNS = 72 };
    double few_s = INFINITY, many_s = INFINITY;

    for (int trial = 0; trial < GLANCES; trial++) {
        few_s = fmin(few_s, time_chains(FEW_TURNS, CLOCK_MONOTONIC));
        many_s = fmin(many_s, time_chains(MANY_TURNS, CLOCK_MONOTONIC));
    }

    /* The clock may be too coarse for this, or the short trials all disturbed. */
    bool is_sound = few_s > 0 && many_s > 2 * few_s;
    return is_sound ? (MANY_TURNS - FEW_TURNS) * CHAIN / (many_s - few_s) : 0;
}
