/* Loops that do nothing but arithmetic, or nothing but loads. They are in assembly, so that how
 * lastprof was built does not change their speed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What `load` reads is aligned to this, and a multiple of it. */
#define LP_KERNEL_BLOCK_BYTES 4096

typedef struct {
    const char *vectors; /* such as "AVX-512" */
    unsigned flops_per_turn;
    void (*compute)(uint64_t turns);
    void (*load)(const char *start, const char *end, uint64_t passes);
} lp_kernels;

#define LP_MOST_KERNELS 4

/* Lists those that this CPU can run, the widest first. Returns their number. */
unsigned lp_usable_kernels(lp_kernels usable[LP_MOST_KERNELS]);
