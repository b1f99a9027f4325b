#include "generic.h"

#include <errno.h>

/* clang-format off */
#define CACHE(cache, operation, result)                                                            \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |    \
                        PERF_COUNT_HW_CACHE_RESULT_##result << 16
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

/* intel_perfmon_event_map, amd_zen2_perfmon_event_map, armv8_pmuv3_perf_map, and the tables of
 * cache events beside them. */
static const struct {
    uint32_t type;
    uint32_t config;
    unsigned designs;
    uint64_t code;
} generic_events[] = {
    {HARDWARE(CPU_CYCLES),              INTEL, 0x003c},
    {HARDWARE(CPU_CYCLES),              ZEN,   0x0076},
    {HARDWARE(INSTRUCTIONS),            INTEL | ZEN, 0x00c0},
    {HARDWARE(CACHE_REFERENCES),        INTEL, 0x4f2e},
    {HARDWARE(CACHE_REFERENCES),        ZEN,   0xff60},
    {HARDWARE(CACHE_MISSES),            INTEL, 0x412e},
    {HARDWARE(CACHE_MISSES),            ZEN,   0x0964},
    {HARDWARE(BRANCH_INSTRUCTIONS),     INTEL, 0x00c4},
    {HARDWARE(BRANCH_INSTRUCTIONS),     ZEN,   0x00c2},
    {HARDWARE(BRANCH_MISSES),           INTEL, 0x00c5},
    {HARDWARE(BRANCH_MISSES),           ZEN,   0x00c3},
    {HARDWARE(BUS_CYCLES),              INTEL, 0x013c},
    {HARDWARE(REF_CPU_CYCLES),          INTEL, 0x0300},
    {HARDWARE(STALLED_CYCLES_FRONTEND), ZEN,   0x00a9},
    {HARDWARE(CPU_CYCLES),              ARM,   0x0011},
    {HARDWARE(INSTRUCTIONS),            ARM,   0x0008},
    {HARDWARE(CACHE_REFERENCES),        ARM,   0x0004},
    {HARDWARE(CACHE_MISSES),            ARM,   0x0003},
    {HARDWARE(BRANCH_INSTRUCTIONS),     NEOVERSE, 0x0021},
    {HARDWARE(BRANCH_MISSES),           ARM,   0x0010},
    {HARDWARE(STALLED_CYCLES_FRONTEND), ARM,   0x0023},
    {HARDWARE(STALLED_CYCLES_BACKEND),  ARM,   0x0024},

    {CACHE(L1D, READ, ACCESS),  INTEL,                          0x81d0},
    {CACHE(L1D, READ, ACCESS),  ZEN,                            0x0040},
    {CACHE(L1D, WRITE, ACCESS), INTEL,                          0x82d0},
    {CACHE(L1D, READ, MISS),    LARGE & ~GOLDEN_COVE,           0x0151},
    {CACHE(L1D, READ, MISS),    GOLDEN_COVE,                    0xe124},
    {CACHE(L1D, READ, MISS),    ZEN,                            0xc860},
    {CACHE(LL, READ, MISS),     INTEL & ~GOLDEN_COVE,           0x01b7},
    {CACHE(LL, READ, MISS),     GOLDEN_COVE,                    0x012a},
    {CACHE(DTLB, READ, MISS),   HASWELLS,                       0x0108},
    {CACHE(DTLB, READ, MISS),   SKYLAKE | ICE_LAKE | SMALL,     0x0e08},
    {CACHE(DTLB, READ, MISS),   GOLDEN_COVE,                    0x0e12},
    {CACHE(DTLB, READ, MISS),   ZEN,                            0xf045},
    {CACHE(DTLB, WRITE, MISS),  HASWELLS,                       0x0149},
    {CACHE(DTLB, WRITE, MISS),  SKYLAKE | ICE_LAKE | SMALL,     0x0e49},
    {CACHE(DTLB, WRITE, MISS),  GOLDEN_COVE,                    0x0e13},
    {CACHE(L1D, READ, ACCESS),  ARM,                            0x0004},
    {CACHE(L1D, READ, MISS),    ARM,                            0x0003},
    {CACHE(LL, READ, MISS),     NEOVERSE,                       0x0037},
    {CACHE(DTLB, READ, MISS),   ARM,                            0x0005},
};
/* clang-format on */

/* x86_setup_perfctr and set_ext_hw_attr. The upper half of `config` names a hybrid CPU's PMU. */
int generic_code(const core *core, const struct perf_event_attr *attr, uint64_t *code)
{
    for (size_t i = 0; i < LENGTH(generic_events); i++) {
        bool is_same = generic_events[i].type == attr->type &&
                       generic_events[i].config == (uint32_t)attr->config;
        if (is_same && generic_events[i].designs & core->design) {
            *code = generic_events[i].code;
            return 0;
        }
    }
    return ENOENT;
}

bool is_architectural(const core *core, uint64_t code)
{
    for (size_t i = 0; i < LENGTH(generic_events); i++)
        if (generic_events[i].type == PERF_TYPE_HARDWARE &&
            generic_events[i].designs & core->design && generic_events[i].code == code)
            return true;
    return false;
}
