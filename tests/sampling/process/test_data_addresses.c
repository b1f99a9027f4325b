#include "sampling/process/data_addresses.h"
#include "sampling/process/memory_levels.h"
#include "tests/counters/machines.h"

#define BITS(flags) ((uint64_t)(flags) << PERF_MEM_LVL_SHIFT)
#define NUMBER(level) ((uint64_t)PERF_MEM_LVLNUM_##level << PERF_MEM_LVLNUM_SHIFT)
#define REMOTE ((uint64_t)1 << PERF_MEM_REMOTE_SHIFT)

static void levels_come_from_either_field(void)
{
    static const struct {
        uint64_t source;
        const char *name;
    } cases[] = {
        {0, NULL},
        {BITS(PERF_MEM_LVL_NA) | NUMBER(NA), NULL},
        {BITS(PERF_MEM_LVL_HIT | PERF_MEM_LVL_L2), "L2"},
        {BITS(PERF_MEM_LVL_MISS | PERF_MEM_LVL_L3) | NUMBER(L3), "beyond L3"},
        {BITS(PERF_MEM_LVL_HIT) | NUMBER(RAM), "memory"},
        {BITS(PERF_MEM_LVL_HIT) | NUMBER(RAM) | REMOTE, "remote memory"},
        {BITS(PERF_MEM_LVL_HIT) | NUMBER(ANY_CACHE) | REMOTE, "remote cache"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        CHECK(g_strcmp0(lp_data_source_level(cases[i].source), cases[i].name) == 0, "case %zu", i);
}

static void only_precise_memory_events_are_asked_for_addresses(void)
{
    const uint64_t address = PERF_SAMPLE_ADDR;
    const uint64_t all = address | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
    const struct {
        const char *cpu, *event;
        uint64_t max_precise, fields;
    } cases[] = {
        {"skx", "r20d1", 3, address},
        {"skx", "r20d1", 0, 0},
        {"skx", "r1c0", 3, 0},
        {"skx", "load-latency", 3, all},
        {"gnr", "cache-misses", 3, address},
        {"srf", "cache-misses", 3, 0},
        {"srf", "l1d-loads", 3, address},
        {"srf", "load-latency", 3, all},
        {"zen4", "r20d1", 3, 0},
        {NULL, "r20d1:pp", 3, address},
        {NULL, "page-faults", 0, address},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_machine) machine = plain_machine(cases[i].cpu, cases[i].max_precise);
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, cases[i].event);
        lp_encoding encoding = best_encoding(plan, 0);
        CHECK(lp_data_fields(&encoding) == cases[i].fields, "case %zu", i);
    }
}

TEST_MAIN(TEST(levels_come_from_either_field),
          TEST(only_precise_memory_events_are_asked_for_addresses))
