/* The ways in which the thread pools of BLAS libraries wait, beside their work. */
#include <sched.h>

#define HIDDEN __attribute__((noinline, used)) static

#ifdef __aarch64__
#define PAUSE() __asm__ volatile("yield")
#else
#define PAUSE() __asm__ volatile("pause")
#endif

HIDDEN void yields(volatile long *flag)
{
    while (!*flag)
        sched_yield();
}

HIDDEN void pauses(volatile long *flag)
{
    for (int i = 0; i < 1000 && !*flag; i++)
        PAUSE();
}

HIDDEN void polls(volatile long *flag, long before)
{
    while (*flag == before)
        continue;
}

HIDDEN long searches(const long *values, long wanted)
{
    long i = 0;
    while (values[i] != wanted)
        i++;
    return i;
}

HIDDEN void **chases(void **node, void **end)
{
    while (node != end)
        node = *node;
    return node;
}

HIDDEN void multiplies(double *restrict y, const double *restrict x, long n, volatile long *flag)
{
    while (!*flag)
        PAUSE();
    for (long i = 0; i < n; i++)
        y[i] += 3 * x[i];
}
