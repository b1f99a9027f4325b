/* Work of a known amount. These are macros so that all of it lies on the line that uses them. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* Keeps a function whole, under its own name. */
#define APART __attribute__((noinline, used))

/* Two instructions a turn. */
#if defined(__x86_64__)
#define COUNT_DOWN(n) __asm__ volatile("1: dec %0; jnz 1b" : "+r"(n) : : "cc")
#elif defined(__aarch64__)
#define COUNT_DOWN(n) __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(n) : : "cc")
#else
#define COUNT_DOWN(n)                                                                              \
    while (--(n))                                                                                  \
    __asm__ volatile("" : "+r"(n))
#endif

/* Retires this many instructions, and two or three more. */
#define RETIRE(instructions)                                                                       \
    do {                                                                                           \
        uint64_t turns = (instructions) / 2;                                                       \
        COUNT_DOWN(turns);                                                                         \
    } while (0)

/* Repeats a statement for this much of the thread's own CPU time, however busy the machine is. */
#define REPEAT_MS(ms, statement)                                                                   \
    for (cpu_budget budget = {thread_ns() + INT64_C(1000000) * (ms), 0}; has_time_left(&budget);)  \
    statement

#define BURN_MS(ms) REPEAT_MS(ms, RETIRE(1000000))

static inline int64_t thread_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline int64_t wall_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

typedef struct {
    int64_t end_ns, next_look_wall_ns;
} cpu_budget;

/* Reading the thread's clock lets the scheduler switch threads between its ticks, and a thread that
 * does so all the time on a shared CPU can miss most ticks. So that clock is read only once the
 * wall clock says that the time may be up. */
static inline int has_time_left(cpu_budget *budget)
{
    int64_t now_ns = wall_ns();
    if (now_ns < budget->next_look_wall_ns)
        return 1;

    int64_t left_ns = budget->end_ns - thread_ns();
    budget->next_look_wall_ns = now_ns + left_ns;
    return left_ns > 0;
}

/* The number in argv[index]; the program ends if there is none. */
static inline long argument(int argc, char **argv, int index)
{
    if (index >= argc)
        exit(2);
    return strtol(argv[index], NULL, 10);
}
