/* Runs one kernel, and prints its truth as JSON.
 * usage: PROGRAM KERNEL plain|cured passes|ms COUNT */
#include "driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { HUGE_PAGE = 2 << 20, RANDOM_RUN = 1 << 18 };

static truth declared;
static long wanted_passes, passes, next_look;
static double wanted_s, start_s, kernel_s, first_result;
static uint64_t random_state = 1;

/* CPU time, so that other programs on the machine change it little. */
static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

void declare(truth known)
{
    declared = known;
}

bool next_pass(void)
{
    if (passes == 0)
        start_s = cpu_seconds();

    /* The clock costs more than a short pass, so it is read ever more rarely. */
    if (passes == next_look) {
        kernel_s = cpu_seconds() - start_s;
        if (passes > 0 && kernel_s >= wanted_s)
            return false;

        next_look = wanted_passes ? wanted_passes : passes + passes / 4 + 1;
    }

    passes++;
    return true;
}

void keep(double result)
{
    if (passes == 1)
        first_result = result;
}

static void *map_pages(size_t size, int advice)
{
    char *start = mmap(NULL, size + 2L * HUGE_PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
        perror("mmap");
        exit(1);
    }

    start += HUGE_PAGE - (uintptr_t)start % HUGE_PAGE;
    madvise(start, size + HUGE_PAGE, advice);
    for (size_t offset = 0; offset < size; offset += 4096)
        start[offset] = 0;
    return start;
}

void *allocate(size_t count, size_t size)
{
    return map_pages(count * size, MADV_NOHUGEPAGE);
}

void *allocate_huge_pages(size_t count, size_t size)
{
    return map_pages(count * size, MADV_HUGEPAGE);
}

static uint32_t next_random(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return random_state >> 32;
}

/* A large array repeats its start, which keeps the set-up short. */
void fill_doubles(double *values, long count)
{
    for (long i = 0; i < count && i < RANDOM_RUN; i++)
        values[i] = 1 + next_random() * 0x1p-32;
    for (long i = RANDOM_RUN; i < count; i++)
        values[i] = values[i % 1024];
}

void fill_floats(float *values, long count)
{
    for (long i = 0; i < count; i++)
        values[i] = 1 + next_random() * 0x1p-32;
}

void fill_indices(int *values, long count, int limit)
{
    for (long i = 0; i < count; i++)
        values[i] = (uint64_t)next_random() * limit >> 32;
}

double *random_doubles(long count)
{
    double *values = allocate(count, sizeof *values);
    fill_doubles(values, count);
    return values;
}

float *random_floats(long count)
{
    float *values = allocate(count, sizeof *values);
    fill_floats(values, count);
    return values;
}

int *random_indices(long count, int limit)
{
    int *values = allocate(count, sizeof *values);
    fill_indices(values, count, limit);
    return values;
}

uint8_t *random_bytes(long count)
{
    uint8_t *values = allocate(count, 1);
    for (long i = 0; i < count; i++)
        values[i] = next_random() >> 24;
    return values;
}

long next_in_tour(long place, long count)
{
    return (place * 1664525 + 1013904223) & (count - 1);
}

#if defined(__x86_64__)
#define ADD "add %1, %0"
#else
#define ADD "add %0, %0, %1"
#endif

/* An element is one cycle: an addition of two registers that waits for the last. */
void run_clock(bool cured)
{
    enum { TURNS = 1000, ADDITIONS = 128 };
    long sum = 0, step = 1;
    (void)cured;

    __asm__ volatile("" : "+r"(step));
    declare((truth){.elements = TURNS * ADDITIONS});
    while (next_pass()) {
        for (int i = 0; i < TURNS; i++)
            __asm__ volatile(".rept %c2\n" ADD "\n.endr"
                             : "+r"(sum)
                             : "r"(step), "i"(ADDITIONS)
                             : "cc");
    }
}

static void print_truth(void)
{
    printf("{\"seconds\": %.6f, \"passes\": %ld, \"elements\": %ld, \"result\": %.12g, ", kernel_s,
           passes, passes * declared.elements, first_result);
    printf("\"flops_per_element\": %ld, \"bytes_per_element\": %ld, \"trip_count\": %ld, ",
           declared.flops, declared.bytes, declared.trip_count);
    printf("\"stride_bytes\": %ld, \"footprint_bytes\": %ld, \"fits_l1\": %s}\n",
           declared.stride_bytes, declared.footprint_bytes, declared.fits_l1 ? "true" : "false");
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fprintf(stderr, "usage: %s KERNEL plain|cured passes|ms COUNT\n", argv[0]);
        return 2;
    }

    char symbol[100];
    snprintf(symbol, sizeof symbol, "run_%s", argv[1]);
    void (*run)(bool) = (void (*)(bool))dlsym(dlopen(NULL, RTLD_NOW), symbol);
    if (!run) {
        fprintf(stderr, "%s has no kernel %s\n", argv[0], argv[1]);
        return 2;
    }

    long count = strtol(argv[4], NULL, 10);
    if (strcmp(argv[3], "passes") == 0)
        wanted_passes = count;
    else
        wanted_s = count / 1000.0;

    run(strcmp(argv[2], "cured") == 0);
    print_truth();
    return 0;
}
