/* Two threads that update the same cache lines. */
#include "driver.h"

#include <omp.h>

enum { BINS = 256, THREADS = 2 };

KERNEL void histogram(const uint8_t *pixels, long count, long *bins)
{
#pragma omp parallel for num_threads(THREADS)
    for (long i = 0; i < count; i++) {
#pragma omp atomic         /* culprit: shared_histogram */
        bins[pixels[i]]++; /* culprit: shared_histogram */
    }
}

KERNEL void private_histograms(const uint8_t *pixels, long count, long *bins)
{
#pragma omp parallel for num_threads(THREADS) reduction(+ : bins[:BINS])
    for (long i = 0; i < count; i++)
        bins[pixels[i]]++;
}

void run_shared_histogram(bool cured)
{
    enum { COUNT = 1 << 21 };
    uint8_t *pixels = random_bytes(COUNT);
    long *bins = allocate(BINS, sizeof *bins);

    declare((truth){.elements = COUNT});
    while (next_pass()) {
        if (cured)
            private_histograms(pixels, COUNT, bins);
        else
            histogram(pixels, COUNT, bins);
        keep(bins[7]);
    }
}

/* A thread's count of a class is at `class * class_step + thread * thread_step`. */
KERNEL void count_classes(const uint8_t *classes, long count, long *counts, long class_step,
                          long thread_step)
{
#pragma omp parallel num_threads(THREADS)
    {
        long *mine = counts + omp_get_thread_num() * thread_step;
#pragma omp for
        for (long i = 0; i < count; i++)
            mine[classes[i] * class_step]++; /* culprit: false_sharing */
    }
}

/* The threads' counts alternate in memory. In the twin, each thread's lie together. */
void run_false_sharing(bool cured)
{
    enum { COUNT = 1 << 22, APART = 4 * BINS };
    uint8_t *classes = random_bytes(COUNT);
    long *counts = allocate(THREADS * APART, sizeof *counts);
    long class_step = cured ? 1 : THREADS, thread_step = cured ? APART : 1;

    declare((truth){.elements = COUNT});
    while (next_pass()) {
        count_classes(classes, COUNT, counts, class_step, thread_step);
        keep(counts[0] + counts[thread_step]);
    }
}
