#include "workloads.h"

#include <stdlib.h>
#include <string.h>

/* What a workload leaves out is truly zero. The tests repeat the figures that they expect. */
typedef struct {
    const char *name;

    /* Of the loop of that name in rehearsed.c. It takes the place of `retiring`. */
    double ipc;

    /* Shares of the slots. The back end has the rest. */
    double retiring, heavy, mispredicted, cleared, fetch_latency, fetch_bandwidth;
    double memory_bound;
    /* Two counters never agree exactly, so fewer operations may seem to be issued than retired. */
    double issue_shortfall;

    /* Shares of the cycles. */
    double l1_stalls, l2_stalls, l3_stalls, memory_stalls, store_stalls;

    /* In each cycle. */
    double branches, loads, stores, l2_hits, l3_hits, l3_misses, l1_prefetches, l2_prefetches;
    double l1_tlb_misses, load_walks, store_walks, scalar, vector_256;
} workload;

/* clang-format off */
static const workload workloads[] = {
    /* 10 GB/s, of which the prefetchers fetch all but a hundredth. */
    {"streaming",
     .ipc = 0.44, .fetch_bandwidth = 0.02, .memory_bound = 0.73,
     .l1_stalls = 0.02, .l2_stalls = 0.01, .l3_stalls = 0.02, .memory_stalls = 0.60,
     .branches = 0.06, .loads = 0.25, .l2_hits = 0.004, .l3_misses = 0.000625,
     .l1_prefetches = 0.011875, .l2_prefetches = 0.05,
     .l1_tlb_misses = 0.0002, .load_walks = 0.0001, .vector_256 = 0.125},

    /* One miss in 250 cycles, in huge pages. */
    {"chasing",
     .ipc = 0.015, .fetch_latency = 0.002, .memory_bound = 0.98,
     .l1_stalls = 0.01, .l2_stalls = 0.01, .l3_stalls = 0.05, .memory_stalls = 0.90,
     .branches = 0.005, .loads = 0.005, .l3_hits = 0.001, .l3_misses = 0.004,
     .l1_tlb_misses = 0.002, .load_walks = 0.0001},

    /* All its data is in L1. */
    {"computing",
     .ipc = 0.45, .fetch_bandwidth = 0.01,
     .branches = 0.05, .loads = 0.05, .scalar = 0.1},

    /* Hardly any wrong path, and counters that disagree. */
    {"skewed",
     .retiring = 0.30, .mispredicted = 0.001, .fetch_bandwidth = 0.01, .issue_shortfall = 0.004,
     .branches = 0.2, .loads = 0.2, .scalar = 0.4},

    /* Its data fits L3, and passes through L1 and L2 at a line in five cycles. */
    {"refilling",
     .retiring = 0.25, .memory_bound = 0.60,
     .l2_stalls = 0.05, .l3_stalls = 0.45,
     .branches = 0.2, .loads = 0.4, .l3_hits = 0.2, .scalar = 0.2},

    /* Some of everything, and no two shares alike. */
    {"mixed",
     .retiring = 0.30, .heavy = 0.07, .mispredicted = 0.09, .cleared = 0.03,
     .fetch_latency = 0.13, .fetch_bandwidth = 0.05, .memory_bound = 0.29,
     .l1_stalls = 0.04, .l2_stalls = 0.02, .l3_stalls = 0.06, .memory_stalls = 0.14,
     .store_stalls = 0.03,
     .branches = 0.2, .loads = 0.4, .stores = 0.1,
     .l2_hits = 0.012, .l3_hits = 0.002, .l3_misses = 0.002,
     .l1_prefetches = 0.002, .l2_prefetches = 0.006,
     .l1_tlb_misses = 0.004, .load_walks = 0.0008, .store_walks = 0.0004,
     .scalar = 0.2, .vector_256 = 0.15},
};
/* clang-format on */

static const workload *chosen_workload(void)
{
    const char *name = getenv("REHEARSAL_WORKLOAD");

    for (size_t i = 0; name && i < LENGTH(workloads); i++)
        if (strcmp(workloads[i].name, name) == 0)
            return &workloads[i];
    abort();
}

static void fill_pipeline(double *rate, const workload *w, unsigned width)
{
    enum { CYCLES_LOST_TO_A_CLEAR = 25, RECOVERY_CYCLES_OF_A_CLEAR = 5 };

    rate[SLOTS] = width;
    rate[RETIRED_SLOTS] = rate[INSTRUCTIONS] = w->ipc + width * w->retiring;
    rate[HEAVY_SLOTS] = width * w->heavy;

    rate[MISPREDICTED_SLOTS] = width * w->mispredicted;
    rate[CLEARED_SLOTS] = width * w->cleared;
    rate[WASTED_SLOTS] = rate[MISPREDICTED_SLOTS] + rate[CLEARED_SLOTS];

    rate[BRANCHES] = w->branches;
    rate[BRANCH_MISSES] = w->mispredicted / CYCLES_LOST_TO_A_CLEAR;
    rate[MACHINE_CLEARS] = w->cleared / CYCLES_LOST_TO_A_CLEAR;
    rate[ALL_CLEARS] = rate[BRANCH_MISSES] + rate[MACHINE_CLEARS];
    rate[RECOVERY_CYCLES] = RECOVERY_CYCLES_OF_A_CLEAR * rate[ALL_CLEARS];
    rate[ISSUED_SLOTS] = rate[RETIRED_SLOTS] + rate[WASTED_SLOTS] - width * w->issue_shortfall;

    rate[EMPTY_CYCLES] = w->fetch_latency;
    rate[FETCH_LATENCY_SLOTS] = width * w->fetch_latency;
    rate[FETCH_BANDWIDTH_SLOTS] = width * w->fetch_bandwidth;
    rate[FRONTEND_SLOTS] = rate[FETCH_LATENCY_SLOTS] + rate[FETCH_BANDWIDTH_SLOTS];

    rate[BACKEND_SLOTS] = width - rate[RETIRED_SLOTS] - rate[WASTED_SLOTS] - rate[FRONTEND_SLOTS];
    rate[MEMORY_SLOTS] = width * w->memory_bound;
    rate[CORE_SLOTS] = rate[BACKEND_SLOTS] - rate[MEMORY_SLOTS];
}

static void fill_stalls(double *rate, const workload *w)
{
    rate[L1_HIT_STALLS] = w->l1_stalls;
    rate[L2_HIT_STALLS] = w->l2_stalls;
    rate[L3_HIT_STALLS] = w->l3_stalls;
    rate[MEMORY_STALLS] = w->memory_stalls;
    rate[STORE_STALLS] = w->store_stalls;

    rate[L2_MISS_STALLS] = w->l3_stalls + w->memory_stalls;
    rate[L1_MISS_STALLS] = w->l2_stalls + rate[L2_MISS_STALLS];
    rate[LOAD_STALLS] = w->l1_stalls + rate[L1_MISS_STALLS];

    /* The vendors divide the back end's slots as the cycles that it holds up are divided. */
    double on_memory = rate[LOAD_STALLS] + w->store_stalls;
    double held_up = rate[BACKEND_SLOTS] / rate[SLOTS];
    if (on_memory > 0)
        held_up = on_memory * rate[BACKEND_SLOTS] / rate[MEMORY_SLOTS];

    rate[INCOMPLETE_CYCLES] = held_up;
    rate[INCOMPLETE_LOAD_CYCLES] = on_memory;

    /* Intel weighs the cycles with two ports by the share that retires. */
    double on_core = held_up - on_memory;
    rate[ALL_STALLS] = rate[LOAD_STALLS] + on_core / 2;
    rate[ONE_PORT_CYCLES] = on_core * 0.4;
    rate[TWO_PORT_CYCLES] = on_core * 0.1 * rate[SLOTS] / rate[RETIRED_SLOTS];
}

static void fill_accesses(double *rate, const workload *w)
{
    rate[LOADS] = w->loads;
    rate[STORES] = w->stores;
    rate[ACCESSES] = w->loads + w->stores;

    rate[L2_HITS] = w->l2_hits;
    rate[L3_HITS] = w->l3_hits;
    rate[L3_MISSES] = w->l3_misses;
    rate[L2_MISSES] = w->l3_hits + w->l3_misses;
    rate[L1_MISSES] = w->l2_hits + rate[L2_MISSES];
    rate[L1_HITS] = w->loads - rate[L1_MISSES];
    rate[SLOW_LOADS] = rate[L2_MISSES] / 16; /* the CPU times only a few */

    rate[L1_PREFETCHES_FROM_MEMORY] = w->l1_prefetches;
    rate[L2_PREFETCHES_FROM_MEMORY] = w->l2_prefetches;
    rate[L1_FILLS_FROM_MEMORY] = w->l3_misses + w->l1_prefetches;
    rate[MEMORY_LINES] = rate[L1_FILLS_FROM_MEMORY] + w->l2_prefetches;
    rate[L2_FILLS] = rate[MEMORY_LINES] + w->l3_hits;
    rate[L1_FILLS_FROM_L2] = w->l2_hits + w->l2_prefetches;
    rate[L1_FILLS] = rate[L2_FILLS] + w->l2_hits;

    rate[LOAD_WALKS] = w->load_walks;
    rate[STORE_WALKS] = w->store_walks;
    rate[WALKS] = w->load_walks + w->store_walks;
    rate[L1_TLB_MISSES] = w->l1_tlb_misses;
    rate[L1_TLB_MISSES_ONLY] = w->l1_tlb_misses - rate[WALKS];
}

static void book_as_intel(double *rate, const core *core)
{
    /* Its large cores issue nothing while they recover, and count those cycles apart. */
    rate[ISSUED_SLOTS] -= core->width * rate[RECOVERY_CYCLES];
    rate[MICROCODE_SLOTS] = rate[HEAVY_SLOTS] * rate[ISSUED_SLOTS] / rate[RETIRED_SLOTS];

    /* Ice Lake books five slots of each clear to bad speculation that are the back end's. Its
     * table adds them back, in tma_backend_bound. */
    if (core->design == ICE_LAKE) {
        rate[BACKEND_SLOTS] -= 5 * rate[ALL_CLEARS];
        rate[WASTED_SLOTS] += 5 * rate[ALL_CLEARS];
    }
}

/* By the metrics of Arm's neoverse-*.json, each misprediction stalls all slots for four cycles. */
static void book_as_arm(double *rate, const core *core)
{
    double slots_of_one_cycle = core->width * rate[BRANCH_MISSES];
    unsigned in_front_end = core->design == V1 ? 4 : 1;

    rate[ISSUED_SLOTS] -= 4 * slots_of_one_cycle;
    rate[FRONTEND_SLOTS] += in_front_end * slots_of_one_cycle;
    rate[BACKEND_SLOTS] += (4 - in_front_end) * slots_of_one_cycle;
    if (core->design == EARLY_N2) /* an erratum */
        rate[FRONTEND_SLOTS] += 1;
    rate[STALLED_SLOTS] = rate[FRONTEND_SLOTS] + rate[BACKEND_SLOTS];

    unsigned vector_bits = 128;
    if (core->design == V1)
        vector_bits = 256;
    if (core->design == A64FX)
        vector_bits = 512;
    rate[SVE_OPERATIONS] = (rate[FLOPS] - rate[SCALAR_OPERATIONS]) * 128 / vector_bits;
}

double per_cycle(quantity wanted, const core *core)
{
    const workload *w = chosen_workload();
    double rate[QUANTITIES] = {[CYCLES] = 1, [BUS_TICKS] = 0.01};

    fill_pipeline(rate, w, core->width);
    fill_stalls(rate, w);
    fill_accesses(rate, w);

    rate[SCALAR_OPERATIONS] = w->scalar;
    rate[VECTOR_256_OPERATIONS] = w->vector_256;
    rate[FLOPS] = w->scalar + 4 * w->vector_256;

    if (core->design & LARGE)
        book_as_intel(rate, core);
    if (core->design & ARM)
        book_as_arm(rate, core);
    return rate[wanted];
}
