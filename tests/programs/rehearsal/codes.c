/* The codes are from the vendors' tables, as Linux has them in tools/perf/pmu-events/arch, and
 * from Intel's perfmon and Arm's neoverse-*.json. None is from events.def, which these rows are
 * there to judge. */
#include "codes.h"

#include "workloads.h"

enum {
    PEBS = 1,
    /* Its bits of the unit mask can be set together with others, and the counts add up. */
    ADDS = 2,
};

#define UNIT_MASK UINT64_C(0xff00)
/* AMD has the upper four bits of an event's number apart. */
#define HIGH (UINT64_C(1) << 32)

typedef struct {
    unsigned designs;
    uint64_t code;
    quantity quantity;
    unsigned flags;
} row;

/* clang-format off */
static const row rows[] = {
    {INTEL,         0x003c, CYCLES, 0},
    {INTEL,         0x0300, CYCLES, 0},              /* CPU_CLK_UNHALTED.REF_TSC */
    {GOLDEN_COVE | SMALL, 0x013c, CYCLES, 0},        /* .REF_TSC_P */
    {UP_TO_SKYLAKE | ICE_LAKE, 0x013c, BUS_TICKS, 0}, /* .REF_XCLK */
    {LARGE,         0x023c, BUS_TICKS, 0},           /* .ONE_THREAD_ACTIVE: the sibling is idle */
    {INTEL,         0x00c0, INSTRUCTIONS, 0},
    {UP_TO_SKYLAKE | ICE_LAKE, 0x01c0, INSTRUCTIONS, PEBS}, /* INST_RETIRED.PREC_DIST */
    {WITH_SLOTS,    0x0100, INSTRUCTIONS, 0},        /* the same, on its fixed counter */
    /* The aliases that the kernel puts in place of precise cycles. */
    {HASWELLS,      0x01c2 | INVERT | CMASK(16), CYCLES, PEBS},
    {SKYLAKE,       0x00c0 | INVERT | CMASK(16), CYCLES, PEBS},
    {UP_TO_SKYLAKE, 0x01c0 | INVERT | CMASK(16), CYCLES, PEBS},

    {INTEL,         0x00c4, BRANCHES, 0},
    {INTEL,         0x00c5, BRANCH_MISSES, 0},
    {UP_TO_SKYLAKE, 0x04c4, BRANCHES, PEBS},         /* ALL_BRANCHES_PEBS */
    {UP_TO_SKYLAKE, 0x04c5, BRANCH_MISSES, PEBS},
    {LARGE,         0x01c3 | EDGE | CMASK(1), MACHINE_CLEARS, 0},

    /* INT_MISC */
    {HASWELLS,           0x030d | CMASK(1), RECOVERY_CYCLES, 0},
    {SKYLAKE | ICE_LAKE, 0x010d, RECOVERY_CYCLES, 0},
    {SKYLAKE | ICE_LAKE, 0x010d | EDGE | CMASK(1), ALL_CLEARS, 0},
    {ICE_LAKE,           0x100d, NOTHING, 0},        /* UOP_DROPPING */
    {GOLDEN_COVE,        0x01ad, RECOVERY_CYCLES, 0},
    {GOLDEN_COVE,        0x01ad | EDGE | CMASK(1), ALL_CLEARS, 0},
    {GOLDEN_COVE,        0x10ad, NOTHING, 0},

    /* UOPS_ISSUED, UOPS_RETIRED, IDQ.MS_UOPS and IDQ_UOPS_NOT_DELIVERED */
    {LARGE & ~GOLDEN_COVE, 0x010e, ISSUED_SLOTS, 0},
    {GOLDEN_COVE,          0x01ae, ISSUED_SLOTS, 0},
    {SMALL,                0x000e, ISSUED_SLOTS, 0},
    {HASWELLS,             0x02c2, RETIRED_SLOTS, PEBS},
    {LARGE & ~HASWELLS,    0x02c2, RETIRED_SLOTS, 0},
    {SMALL,                0x00c2, RETIRED_SLOTS, 0},
    {GOLDEN_COVE | SMALL,  0x01c2, HEAVY_SLOTS, 0},
    {SKYLAKE,              0x04c2, HEAVY_SLOTS, 0},  /* as many are fused as are added */
    {LARGE & ~GOLDEN_COVE, 0x3079, MICROCODE_SLOTS, 0},
    {LARGE,                0x019c, FRONTEND_SLOTS, 0},
    {UP_TO_SKYLAKE,        0x019c | CMASK(4), EMPTY_CYCLES, 0},
    {ICE_LAKE,             0x019c | CMASK(5), EMPTY_CYCLES, 0},
    {GOLDEN_COVE,          0x019c | CMASK(6), EMPTY_CYCLES, 0},

    /* TOPDOWN */
    {WITH_SLOTS,  0x0400, SLOTS, 0},
    {WITH_SLOTS,  0x01a4, SLOTS, 0},
    {WITH_SLOTS,  0x02a4, BACKEND_SLOTS, 0},
    {GOLDEN_COVE, 0x04a4, WASTED_SLOTS, 0},
    {GOLDEN_COVE, 0x08a4, MISPREDICTED_SLOTS, 0},
    {GOLDEN_COVE, 0x10a4, MEMORY_SLOTS, 0},

    /* The kernel's INTEL_TD_METRIC codes. */
    {WITH_SLOTS,  0x8000, RETIRED_SLOTS, 0},
    {WITH_SLOTS,  0x8100, WASTED_SLOTS, 0},
    {WITH_SLOTS,  0x8200, FRONTEND_SLOTS, 0},
    {WITH_SLOTS,  0x8300, BACKEND_SLOTS, 0},
    {GOLDEN_COVE, 0x8400, HEAVY_SLOTS, 0},
    {GOLDEN_COVE, 0x8500, MISPREDICTED_SLOTS, 0},
    {GOLDEN_COVE, 0x8600, FETCH_LATENCY_SLOTS, 0},
    {GOLDEN_COVE, 0x8700, MEMORY_SLOTS, 0},

    /* TOPDOWN_FE_BOUND, _RETIRING, _BAD_SPECULATION and _BE_BOUND */
    {SMALL,     0x0071, FRONTEND_SLOTS, 0},
    {SMALL,     0x7271, FETCH_LATENCY_SLOTS, 0},
    {SMALL,     0x8d71, FETCH_BANDWIDTH_SLOTS, 0},
    {CRESTMONT, 0x0072, RETIRED_SLOTS, 0},
    {SMALL,     0x0073, WASTED_SLOTS, 0},
    {SMALL,     0x0373, CLEARED_SLOTS, 0},
    {SMALL,     0x0473, MISPREDICTED_SLOTS, 0},
    {SMALL,     0x0074, BACKEND_SLOTS, 0},
    {SMALL,     0x0174, CORE_SLOTS, 0},

    /* CYCLE_ACTIVITY. Its mask 6 changed its meaning with Skylake. */
    {LARGE,              0x04a3 | CMASK(4),  ALL_STALLS, 0},
    {HASWELLS,           0x06a3 | CMASK(6),  LOAD_STALLS, 0},
    {SKYLAKE | ICE_LAKE, 0x14a3 | CMASK(20), LOAD_STALLS, 0},
    {LARGE,              0x0ca3 | CMASK(12), L1_MISS_STALLS, 0},
    {LARGE,              0x05a3 | CMASK(5),  L2_MISS_STALLS, 0},
    {LARGE & ~HASWELLS,  0x06a3 | CMASK(6),  MEMORY_STALLS, 0},

    /* MEMORY_ACTIVITY, EXE_ACTIVITY and RESOURCE_STALLS.SB */
    {GOLDEN_COVE,       0x0347 | CMASK(3), L1_MISS_STALLS, 0},
    {GOLDEN_COVE,       0x0547 | CMASK(5), L2_MISS_STALLS, 0},
    {GOLDEN_COVE,       0x0947 | CMASK(9), MEMORY_STALLS, 0},
    {GOLDEN_COVE,       0x21a6 | CMASK(5), LOAD_STALLS, 0},
    {LARGE & ~HASWELLS, 0x02a6, ONE_PORT_CYCLES, 0},
    {LARGE & ~HASWELLS, 0x04a6, TWO_PORT_CYCLES, 0},
    {SKYLAKE,           0x40a6, STORE_STALLS, 0},
    {WITH_SLOTS,        0x40a6 | CMASK(2), STORE_STALLS, 0},
    {LARGE,             0x08a2, STORE_STALLS, 0},

    /* MEM_BOUND_STALLS, LD_HEAD and MEM_SCHEDULER_BLOCK.ST_BUF */
    {SMALL,     0x0134, L2_HIT_STALLS, ADDS},
    {GRACEMONT, 0x0234, L3_HIT_STALLS, ADDS},
    {GRACEMONT, 0x0434, MEMORY_STALLS, ADDS},
    {CRESTMONT, 0x0634, L3_HIT_STALLS, ADDS},
    {CRESTMONT, 0x7834, MEMORY_STALLS, ADDS},
    {SMALL,     0xf405, L1_HIT_STALLS, 0},
    {SMALL,     0x8105, L1_MISS_STALLS, 0},
    {SMALL,     0xff05, LOAD_STALLS, 0},
    {SMALL,     0x0104, STORE_STALLS, 0},

    /* Retired loads and stores. */
    {INTEL,             0x81d0, LOADS, PEBS},
    {INTEL,             0x82d0, STORES, PEBS},
    {LARGE | CRESTMONT, 0x01d1, L1_HITS, PEBS},
    {INTEL,             0x02d1, L2_HITS, PEBS},
    {LARGE | GRACEMONT, 0x04d1, L3_HITS, PEBS},
    {CRESTMONT,         0x1cd1, L3_HITS, 0},
    {LARGE | GRACEMONT, 0x08d1, L1_MISSES, PEBS},
    {CRESTMONT,         0x40d1, L1_MISSES, 0},
    {LARGE | GRACEMONT, 0x10d1, L2_MISSES, PEBS},
    {CRESTMONT,         0x80d1, L2_MISSES, 0},
    {LARGE,             0x20d1, L3_MISSES, PEBS},
    {GRACEMONT,         0x80d1, L3_MISSES, 0},
    {LARGE | CRESTMONT, 0x01d3, L3_MISSES, PEBS | ADDS}, /* from local memory */
    {LARGE,             0x01cd, SLOW_LOADS, PEBS},
    {SMALL,             0x05d0, SLOW_LOADS, 0},

    /* LONGEST_LAT_CACHE, L1D.REPLACEMENT, L2_RQSTS.ALL_DEMAND_DATA_RD, and the off-core responses
     * as the kernel sets them up for reads that miss the last level. */
    {INTEL,                0x412e, MEMORY_LINES, 0},
    {INTEL,                0x4f2e, L2_FILLS, 0},
    {LARGE,                0x0151, L1_FILLS, 0},
    {GOLDEN_COVE,          0xe124, L1_MISSES, 0},
    {INTEL & ~GOLDEN_COVE, 0x01b7, L3_MISSES, 0},
    {GOLDEN_COVE,          0x012a, L3_MISSES, 0},

    /* DTLB_LOAD_MISSES and DTLB_STORE_MISSES */
    {INTEL & ~GOLDEN_COVE, 0x0e08, LOAD_WALKS, 0},
    {INTEL & ~GOLDEN_COVE, 0x0e49, STORE_WALKS, 0},
    {HASWELLS,             0x0108, LOAD_WALKS, 0},
    {HASWELLS,             0x0149, STORE_WALKS, 0},
    {GOLDEN_COVE,          0x0e12, LOAD_WALKS, 0},
    {GOLDEN_COVE,          0x0e13, STORE_WALKS, 0},

    /* FP_ARITH_INST_RETIRED and FP_FLOPS_RETIRED */
    {LARGE & ~HASWELL, 0x01c7, SCALAR_OPERATIONS, ADDS},
    {LARGE & ~HASWELL, 0x10c7, VECTOR_256_OPERATIONS, ADDS},
    {CRESTMONT,        0x01c8, FLOPS, ADDS},

    {ZEN,         0x0076, CYCLES, 0},
    {ZEN,         0x00c0, INSTRUCTIONS, 0},
    {ZEN,         0x00c1, RETIRED_SLOTS, 0},
    {ZEN,         0x00c2, BRANCHES, 0},
    {ZEN,         0x00c3, BRANCH_MISSES, 0},
    {ZEN,         0x00a9, EMPTY_CYCLES, 0},
    {ZEN4,        0x0096, MACHINE_CLEARS, 0},        /* resyncs_or_nc_redirects */
    {ZEN5,        0x019f, MACHINE_CLEARS, 0},        /* bp_redirects.resync */
    {ZEN4 | ZEN5, 0x07aa, ISSUED_SLOTS, 0},          /* de_src_op_disp */
    {ZEN4 | ZEN5, 0x00c2 | HIGH, HEAVY_SLOTS, 0},    /* ex_ret_ucode_ops */

    /* de_no_dispatch_per_slot and ex_no_retire */
    {ZEN4 | ZEN5, 0x01a0 | HIGH, FRONTEND_SLOTS, 0},
    {ZEN4,        0x01a0 | HIGH | CMASK(6), EMPTY_CYCLES, 0},
    {ZEN5,        0x01a0 | HIGH | CMASK(8), EMPTY_CYCLES, 0},
    {ZEN4 | ZEN5, 0x1ea0 | HIGH, BACKEND_SLOTS, 0},
    {ZEN4 | ZEN5, 0x60a0 | HIGH, NOTHING, 0},        /* the sibling is idle */
    {ZEN & ~ZEN2, 0x04ae, STORE_STALLS, 0},          /* store_queue_rsrc_stall */
    {ZEN4 | ZEN5, 0x02d6, INCOMPLETE_CYCLES, 0},
    {ZEN4 | ZEN5, 0xa2d6, INCOMPLETE_LOAD_CYCLES, 0},

    /* ls_dispatch, and ls_dc_accesses, which the kernel takes on every Zen */
    {ZEN, 0x0129, LOADS, ADDS},
    {ZEN, 0x0229, STORES, ADDS},
    {ZEN, 0x0040, ACCESSES, 0},

    /* Fills of L1 by their source: on demand, of any kind, and by its prefetcher. */
    {ZEN,         0x0143, L2_HITS, ADDS},
    {ZEN,         0x0243, L3_HITS, ADDS},
    {ZEN,         0x0843, L3_MISSES, ADDS},
    {ZEN & ~ZEN2, 0x0144, L1_FILLS_FROM_L2, ADDS},
    {ZEN & ~ZEN2, 0x0244, L3_HITS, ADDS},
    {ZEN & ~ZEN2, 0x0844, L1_FILLS_FROM_MEMORY, ADDS},
    {ZEN,         0x085a, L1_PREFETCHES_FROM_MEMORY, ADDS},
    {ZEN,         0x0859, NOTHING, ADDS},            /* prefetch instructions */

    /* L2: its requests, its misses, its prefetches and its fills. From Zen 4 on, the upper masks
     * of the prefetches are those of L1's prefetchers. */
    {ZEN,         0x8060, L1_MISSES, ADDS},
    {ZEN,         0x0864, L2_MISSES, ADDS},
    {ZEN,         0x0171, NOTHING, ADDS},
    {ZEN,         0x0172, L2_PREFETCHES_FROM_MEMORY, ADDS},
    {ZEN4 | ZEN5, 0x2072, L1_PREFETCHES_FROM_MEMORY, ADDS},
    {ZEN5,        0x0265 | HIGH, L3_HITS, ADDS},
    {ZEN5,        0x0865 | HIGH, MEMORY_LINES, ADDS},

    /* ls_l1_d_tlb_miss, for small pages */
    {ZEN, 0x0145, L1_TLB_MISSES_ONLY, ADDS},
    {ZEN, 0x1045, WALKS, ADDS},

    /* fp_ret_sse_avx_ops, whose masks differ, and fp_ops_retired_by_width */
    {ZEN2 | ZEN3, 0xff03, FLOPS, 0},
    {ZEN & ~ZEN4, 0x0f03, FLOPS, 0},
    {ZEN4,        0x1f03, FLOPS, 0},
    {ZEN4 | ZEN5, 0x0408, SCALAR_OPERATIONS, ADDS},
    {ZEN4 | ZEN5, 0x1008, VECTOR_256_OPERATIONS, ADDS},

    /* Arm's common events. Its reads beyond the last cache include those of the prefetchers. */
    {ARM,      0x0011, CYCLES, 0},
    {ARM,      0x0008, INSTRUCTIONS, 0},
    {ARM,      0x0012, BRANCHES, 0},
    {ARM,      0x0010, BRANCH_MISSES, 0},
    {NEOVERSE, 0x0021, BRANCHES, 0},
    {NEOVERSE, 0x0022, BRANCH_MISSES, 0},
    {ARM,      0x0023, EMPTY_CYCLES, 0},
    {ARM,      0x0024, INCOMPLETE_CYCLES, 0},
    {ARM,      0x0004, ACCESSES, 0},
    {ARM,      0x0003, L1_FILLS, 0},
    {NEOVERSE, 0x0040, LOADS, 0},
    {NEOVERSE, 0x0042, L1_MISSES, 0},
    {NEOVERSE, 0x0017, L2_FILLS, 0},
    {NEOVERSE, 0x0052, L2_MISSES, 0},
    {NEOVERSE, 0x0037, MEMORY_LINES, 0},
    {ARM,      0x0005, L1_TLB_MISSES, 0},
    {ARM,      0x002d, WALKS, 0},
    {NEOVERSE, 0x0034, WALKS, 0},

    {ARM_WITH_SLOTS, 0x003a, RETIRED_SLOTS, 0},
    {ARM_WITH_SLOTS, 0x003b, ISSUED_SLOTS, 0},
    {ARM_WITH_SLOTS, 0x003d, BACKEND_SLOTS, 0},
    {ARM_WITH_SLOTS, 0x003e, FRONTEND_SLOTS, 0},
    {ARM_WITH_SLOTS, 0x003f, STALLED_SLOTS, 0},
    {ARM_WITH_SLOTS, 0x4005, L2_MISS_STALLS, 0},     /* STALL_BACKEND_MEM */
    {ARM & ~N1,      0x80c0, SVE_OPERATIONS, 0},
    {ARM & ~N1,      0x80c1, SCALAR_OPERATIONS, 0},

    /* LD_COMP_WAIT, and refills. L2 is the last cache here. */
    {A64FX, 0x0184, LOAD_STALLS, 0},
    {A64FX, 0x0182, L1_MISS_STALLS, 0},
    {A64FX, 0x0180, MEMORY_STALLS, 0},
    {A64FX, 0x0200, L1_MISSES, 0},
    {A64FX, 0x0300, L3_MISSES, 0},
    {A64FX, 0x0017, MEMORY_LINES, 0},
    {A64FX, 0x0325, NOTHING, 0},
    {A64FX, 0x0326, NOTHING, 0},
};
/* clang-format on */

bool is_metric(const core *core, uint64_t code)
{
    bool has_register = core->design & WITH_SLOTS && !has_trait("guest");
    uint64_t last = core->design == ICE_LAKE ? 0x8300 : 0x8700;

    return has_register && (code & 0xff) == 0 && (code & 0xffff) >= 0x8000 &&
           (code & 0xffff) <= last;
}

meaning meaning_of(const core *core, uint64_t code)
{
    meaning found = {0};

    for (const row *r = rows; r < rows + LENGTH(rows); r++) {
        uint64_t free_bits = r->flags & ADDS ? UNIT_MASK : 0;
        if (!(r->designs & core->design) || (r->code ^ code) & ~free_bits)
            continue;

        found.is_known = true;
        found.has_pebs |= r->flags & PEBS;
        if ((code & r->code) == r->code)
            found.per_cycle += per_cycle(r->quantity, core);
    }

    /* icl_get_metrics_event_value: the register has a byte for each share. */
    if (is_metric(core, code)) {
        unsigned steps = (unsigned)(found.per_cycle / core->width * 255);
        found.per_cycle = core->width * steps / 255.0;
    }
    return found;
}
