#include "sampling/process/data_addresses.h"
#include "sampling/process/memory_levels.h"
#include "tests/unit.h"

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
#if defined(__x86_64__)
    const uint64_t address = PERF_SAMPLE_ADDR;
    const uint64_t all = address | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
#else
    const uint64_t address = 0, all = 0;
#endif
    const struct {
        uint64_t config, precise, fields;
    } cases[] = {{0x20d1, 2, address}, {0x20d1, 0, 0}, {0x01c0, 2, 0}, {0x01cd, 2, all}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct perf_event_attr attr = {
            .type = PERF_TYPE_RAW, .config = cases[i].config, .precise_ip = cases[i].precise};
        CHECK(lp_data_fields(&attr) == cases[i].fields, "case %zu", i);
    }
}

TEST_MAIN(TEST(levels_come_from_either_field),
          TEST(only_precise_memory_events_are_asked_for_addresses))
