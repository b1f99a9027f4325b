#include "sampling/process/memory_levels.h"

#include <glib.h>
#include <linux/perf_event.h>

/* A level has a bit in the older field and a number in the newer one; CPUs fill either or both. */
static const struct {
    unsigned bits, number;
    const char *name;
} levels[] = {
    {PERF_MEM_LVL_L1, 0x1, "L1"},
    {PERF_MEM_LVL_LFB, 0xc, "fill buffer"},
    {PERF_MEM_LVL_L2, 0x2, "L2"},
    {PERF_MEM_LVL_L3, 0x3, "L3"},
    {0, 0x4, "L4"},
    {0, 0xb, "cache"},
    {PERF_MEM_LVL_LOC_RAM, 0xd, "memory"},
    {0, 0xe, "persistent memory"},
    {0, 0x9, "CXL"},
    {PERF_MEM_LVL_IO, 0xa, "I/O"},
    {PERF_MEM_LVL_UNC, 0x8, "uncached"},
};

const char *lp_data_source_level(uint64_t data_source)
{
    union perf_mem_data_src source = {.val = data_source};
    unsigned bits = source.mem_lvl, number = source.mem_lvl_num;
    if (bits & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2) ||
        (source.mem_remote && number == PERF_MEM_LVLNUM_RAM))
        return "remote memory";
    if (bits & (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2) ||
        (source.mem_remote && (number <= PERF_MEM_LVLNUM_L4 || number == 0xb)))
        return "remote cache";
    if (bits & PERF_MEM_LVL_MISS && !(bits & PERF_MEM_LVL_HIT))
        return bits & PERF_MEM_LVL_L3 ? "beyond L3" : bits & PERF_MEM_LVL_L1 ? "beyond L1" : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        if (bits & levels[i].bits || number == levels[i].number)
            return levels[i].name;
    return NULL;
}
