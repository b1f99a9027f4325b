/* Sweeps over more data than the caches hold. */
#include "driver.h"

KERNEL void relax(double *restrict field, const double *restrict target, double rate, size_t count)
{
    for (size_t i = 0; i < count; i++)
        field[i] += rate * (target[i] - field[i]); /* culprit: relaxation */
}

/* The twin takes all steps on one block before it goes on to the next. */
void run_relaxation(bool cured)
{
    enum { COUNT = 12 << 20, STEPS = 8, BLOCK = 1024 };
    double *field = random_doubles(COUNT), *target = random_doubles(COUNT);
    size_t block = cured ? BLOCK : COUNT;

    declare((truth){.elements = (long)COUNT * STEPS,
                    .flops = 3,
                    .trip_count = COUNT,
                    .stride_bytes = 8,
                    .footprint_bytes = 16L * COUNT});
    while (next_pass()) {
        for (size_t start = 0; start < COUNT; start += block)
            for (int step = 0; step < STEPS; step++)
                relax(field + start, target + start, 0.01, block);
        keep(field[7]);
    }
}
