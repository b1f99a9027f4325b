/* What the kernels of bench/verdicts.py share. A kernel NAME is a function `run_NAME(cured)`, which
 * makes its data, declares its truth, and repeats its loop or that loop's cured twin. A comment
 * marks each line that a verdict may name, or the hot line of a healthy kernel. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Compiled as if its callers were in another file. */
#ifdef __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What is known of the marked loop by construction; 0 where nothing is. */
typedef struct {
    long elements;        /* in one pass */
    long flops;           /* for an element */
    long bytes;           /* loaded and stored for an element; needed only without FLOPs */
    long trip_count;      /* elements for each entry of the loop */
    long stride_bytes;    /* the largest */
    long footprint_bytes; /* of the cache lines that one entry touches */
    bool fits_l1;         /* and its time is that of its instructions, without calls or misses */
} truth;

void declare(truth known);

/* Whether to repeat the kernel once more. The first call starts the clock. */
bool next_pass(void);

/* Takes a result of each pass. Twins must agree on the first. */
void keep(double result);

/* Zeroed memory that starts on a page, and lasts until the end. */
void *allocate(size_t count, size_t size);
void *allocate_huge_pages(size_t count, size_t size);

/* The same random numbers in every run. Real ones are between 1 and 2. */
void fill_doubles(double *values, long count);
void fill_floats(float *values, long count);
void fill_indices(int *values, long count, int limit);
double *random_doubles(long count);
float *random_floats(long count);
int *random_indices(long count, int limit);
uint8_t *random_bytes(long count);

/* The place after this one in a tour that jumps through all of `count`, a power of two. */
long next_in_tour(long place, long count);

#ifdef __cplusplus
}
#endif
