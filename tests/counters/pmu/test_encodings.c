/* events.def and libpfm4 strings against the vendors' tables. */
#include "tests/counters/machines.h"

SET_AT_START(LIBPFM_ENCODE_INACTIVE, "1")

static const struct {
    const char *name;
    uint64_t sampled_instructions; /* 0 without precise sampling */
} cpus[] = {
    {"haswell", 0x1c0},  {"broadwell", 0x1c0},     {"skylake-x", 0x1c0}, {"cascadelake", 0x1c0},
    {"icelake-x", 0xc0}, {"sapphirerapids", 0xc0}, {"zen2", 0},          {"zen3", 0},
    {"zen4", 0},
};

static GPtrArray *read_reference(void)
{
    const char *path = has_x86_tables() ? lp_test_shared("encodings.csv") : NULL;
    return path ? lp_test_read_csv(path) : NULL;
}

static const char *cell(GHashTable *row, const char *column)
{
    return g_hash_table_lookup(row, column);
}

/* The OR of the codes whose role matches a glob. */
static uint64_t reference_code(const GPtrArray *rows, const char *uarch, const char *roles)
{
    uint64_t code = 0;
    for (unsigned i = 0; i < rows->len; i++)
        if (g_str_equal(cell(rows->pdata[i], "uarch"), uarch) &&
            g_pattern_match_simple(roles, cell(rows->pdata[i], "role")))
            code |= g_ascii_strtoull(cell(rows->pdata[i], "raw_config"), NULL, 16);
    CHECK(code, "the reference has no %s for %s", roles, uarch);
    return code;
}

static void portable_events_count_what_the_vendors_list(void)
{
    static const struct {
        const char *name, *intel_role, *zen_role, *level;
    } events[] = {
        {"cycles", "cycles", "cycles", NULL},
        {"instructions", "instructions", "instructions", NULL},
        {"branches", "branches", "branches", NULL},
        {"branch-misses", "branch_misses", "branch_misses", NULL},
        {"cache-misses", "l3_load_misses", "dram_fills_*", "L3"},
    };
    g_autoptr(GPtrArray) rows = read_reference();
    for (size_t c = 0; rows && c < G_N_ELEMENTS(cpus); c++) {
        g_autoptr(lp_machine) machine = plain_machine(cpus[c].name, 3);
        gboolean zen = g_str_has_prefix(cpus[c].name, "zen");
        for (size_t e = 0; e < G_N_ELEMENTS(events); e++) {
            g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, events[e].name);
            g_autofree char *what = g_strconcat(cpus[c].name, " ", events[e].name, NULL);
            const char *role = zen ? events[e].zen_role : events[e].intel_role;
            check_code(what, best_encoding(plan, 0), PERF_TYPE_RAW,
                       reference_code(rows, cpus[c].name, role));
            CHECK_TEXT(best_encoding(plan, 0).level, events[e].level);
            const GArray *all = event_at(plan, 0)->encodings;
            CHECK(g_array_index(all, lp_encoding, all->len - 1).type == PERF_TYPE_HARDWARE,
                  "%s has no generic event to fall back on", what);
        }
    }
}

static void native_names_count_what_the_vendors_list(void)
{
    g_autoptr(GPtrArray) rows = read_reference();
    if (!rows)
        return;
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    unsigned compared = 0;
    for (unsigned i = 0; i < rows->len; i++) {
        const char *name = cell(rows->pdata[i], "libpfm4_event");
        if (!g_str_equal(cell(rows->pdata[i], "libpfm4_agrees"), "yes") &&
            !g_str_has_suffix(name, "TOPDOWN:BACKEND_BOUND_SLOTS"))
            continue;
        g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, name);
        check_code(name, best_encoding(plan, 0), PERF_TYPE_RAW,
                   g_ascii_strtoull(cell(rows->pdata[i], "raw_config"), NULL, 16));
        compared++;
    }
    CHECK(compared >= 214, "only %u rows were compared", compared);
}

static void instructions_are_sampled_evenly_where_precision_exists(void)
{
    for (size_t c = 0; c < G_N_ELEMENTS(cpus) && has_x86_tables(); c++) {
        g_autoptr(lp_machine) bare = plain_machine(cpus[c].name, 3);
        g_autoptr(lp_plan) plan = plan_of(bare, SAMPLING, "instructions");
        uint64_t sampled = cpus[c].sampled_instructions;
        check_code(cpus[c].name, best_encoding(plan, 0), PERF_TYPE_RAW, sampled ? sampled : 0xc0);
        CHECK_EQUAL(best_encoding(plan, 0).precise, sampled ? 3 : 0);

        g_autoptr(lp_plan) cycles = plan_of(bare, SAMPLING, "cycles");
        CHECK_EQUAL(best_encoding(cycles, 0).precise, sampled ? 2 : 0);

        g_autoptr(lp_machine) guest = plain_machine(cpus[c].name, 0);
        g_autoptr(lp_plan) imprecise = plan_of(guest, SAMPLING, "instructions");
        check_code(cpus[c].name, best_encoding(imprecise, 0), PERF_TYPE_RAW, 0xc0);
    }
}

static void masks_and_modifiers_reach_the_encoding(void)
{
    /* Intel's layout: event | umask << 8 | edge << 18 | invert << 23 | cmask << 24. */
    static const struct {
        const char *name, *column;
        uint64_t config, config1;
        unsigned precise;
    } cases[] = {
        {"skx::mem_load_retired.l3_miss", "SKX_MEM_LOAD_RETIRED_L3_MISS", 0x20d1, 0, 2},
        {"skx::L2_TRANS:L2_WB:p", "SKX_L2_TRANS_L2_WB", 0x40f0, 0, 0},
        {"skx::UOPS_ISSUED:ANY:c=1:i", "SKX_UOPS_ISSUED_ANY", 0x10e | 1 << 23 | 1 << 24, 0, 0},
        {"skx::UOPS_ISSUED:u:ANY:e:c=3", "SKX_UOPS_ISSUED_ANY", 0x10e | 1 << 18 | 3 << 24, 0, 0},
        {"skx::MEM_LOAD_RETIRED:L1_HIT:precise=0", "SKX_MEM_LOAD_RETIRED_L1_HIT", 0x1d1, 0, 0},
        {"slow=skx::MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=30", "slow", 0x1cd, 30, 2},
    };
    g_autoptr(lp_machine) machine = plain_machine("skx", 3);
    for (size_t i = 0; i < G_N_ELEMENTS(cases) && has_x86_tables(); i++) {
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, cases[i].name);
        check_columns(plan, cases[i].column);
        check_code(cases[i].name, best_encoding(plan, 0), PERF_TYPE_RAW, cases[i].config);
        CHECK_EQUAL(best_encoding(plan, 0).config1, cases[i].config1);
        CHECK_EQUAL(best_encoding(plan, 0).precise, cases[i].precise);
    }
}

static void precision_is_asked_only_where_the_event_has_it(void)
{
    static const struct {
        const char *cpu, *name;
        uint64_t config, precise;
    } cases[] = {
        {"clx", "r1c7", 0x1c7, 0},          {"clx", "r1c7:pp", 0x1c7, 0},
        {"icx", "r1c7", 0x1c7, 2},          {"clx", "r8d1", 0x8d1, 2},
        {"clx", "r10008d1", 0x10008d1, 0},  {"clx", "rc5", 0xc5, 0},
        {"clx", "branch-misses", 0x4c5, 2}, {"clx", "r2c2", 0x2c2, 0},
        {"bdw", "r2c2", 0x2c2, 2},          {"clx", "perf::cycles", 0, 2},
        {"clx", "perf::branches", 4, 0},    {"spr", "perf::branches", 4, 2},
        {NULL, "r1c7", 0x1c7, 0},           {NULL, "cache-misses", 3, 0},
        {NULL, "r8d1:p", 0x8d1, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_machine) machine = plain_machine(cases[i].cpu, 3);
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, cases[i].name);
        lp_encoding best = best_encoding(plan, 0);
        CHECK(best.config == cases[i].config && best.precise == cases[i].precise, "case %zu", i);
    }
}

static void an_uncore_event_never_becomes_a_core_event(void)
{
    if (!has_x86_tables())
        return;
    g_autoptr(lp_machine) machine = plain_machine("skx", 3);
    g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, "rapl::RAPL_ENERGY_PKG");
    REQUIRE(plan->events->len == 1);
    CHECK_CONTAINS(MESSAGE(event_at(plan, 0)->missing), "uncore");
    CHECK_EQUAL(event_at(plan, 0)->encodings->len, 0);
}

TEST_MAIN(TEST(portable_events_count_what_the_vendors_list),
          TEST(native_names_count_what_the_vendors_list),
          TEST(instructions_are_sampled_evenly_where_precision_exists),
          TEST(masks_and_modifiers_reach_the_encoding),
          TEST(precision_is_asked_only_where_the_event_has_it),
          TEST(an_uncore_event_never_becomes_a_core_event))
