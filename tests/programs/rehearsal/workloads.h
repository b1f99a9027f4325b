/* What the program is pretended to do, from its first instruction to its last. */
#pragma once

#include "machine.h"

#define CYCLES_PER_NS 2.5

typedef enum {
    NOTHING, /* a true zero */
    CYCLES,
    BUS_TICKS,
    INSTRUCTIONS,
    BRANCHES,
    BRANCH_MISSES,
    MACHINE_CLEARS,
    ALL_CLEARS,
    RECOVERY_CYCLES,

    SLOTS,
    ISSUED_SLOTS,
    RETIRED_SLOTS,
    HEAVY_SLOTS,
    MICROCODE_SLOTS, /* the heavy ones, on a wrong path too */
    WASTED_SLOTS,
    MISPREDICTED_SLOTS,
    CLEARED_SLOTS,
    FRONTEND_SLOTS,
    FETCH_LATENCY_SLOTS,
    FETCH_BANDWIDTH_SLOTS,
    BACKEND_SLOTS,
    MEMORY_SLOTS,
    CORE_SLOTS,
    STALLED_SLOTS,

    /* Cycles in which the front end delivers nothing, or nothing executes. */
    EMPTY_CYCLES,
    ALL_STALLS,
    ONE_PORT_CYCLES,
    TWO_PORT_CYCLES,
    LOAD_STALLS,
    L1_MISS_STALLS,
    L2_MISS_STALLS,
    L1_HIT_STALLS,
    L2_HIT_STALLS,
    L3_HIT_STALLS,
    MEMORY_STALLS,
    STORE_STALLS,
    /* Cycles in which the oldest operation is not complete. */
    INCOMPLETE_CYCLES,
    INCOMPLETE_LOAD_CYCLES,

    /* Loads that the program itself makes. */
    LOADS,
    STORES,
    ACCESSES,
    L1_HITS,
    L1_MISSES,
    L2_HITS,
    L2_MISSES,
    L3_HITS,
    L3_MISSES,
    SLOW_LOADS,

    /* Lines, with those that prefetchers fetch. */
    L1_PREFETCHES_FROM_MEMORY,
    L2_PREFETCHES_FROM_MEMORY,
    L1_FILLS,
    L1_FILLS_FROM_L2,
    L1_FILLS_FROM_MEMORY,
    L2_FILLS,
    MEMORY_LINES,

    L1_TLB_MISSES,
    L1_TLB_MISSES_ONLY,
    LOAD_WALKS,
    STORE_WALKS,
    WALKS,

    /* Instructions on doubles. */
    SCALAR_OPERATIONS,
    VECTOR_256_OPERATIONS,
    FLOPS,
    SVE_OPERATIONS, /* for each 128 bits of a vector */

    QUANTITIES
} quantity;

double per_cycle(quantity wanted, const core *core);
