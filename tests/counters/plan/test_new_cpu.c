/* A CPU newer than libpfm4 and PAPI: the forced table matches no core PMU. */
#include "tests/counters/machines.h"

SET_AT_START(LIBPFM_FORCE_PMU, "perf")

static void basic_presets_fall_back_to_generic_events(void)
{
    static const struct {
        const char *name;
        uint64_t config;
    } cases[] = {
        {"PAPI_TOT_CYC", PERF_COUNT_HW_CPU_CYCLES},
        {"PAPI_TOT_INS", PERF_COUNT_HW_INSTRUCTIONS},
        {"PAPI_BR_INS", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
        {"PAPI_BR_MSP", PERF_COUNT_HW_BRANCH_MISSES},
    };
    g_autoptr(GPtrArray) pmus = lp_encoding_core_pmus();
    REQUIRE(pmus->len == 0);
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, cases[i].name);
        check_columns(plan, cases[i].name);
        check_code(cases[i].name, best_encoding(plan, 0), PERF_TYPE_HARDWARE, cases[i].config);
    }
}

static void other_presets_are_missing(void)
{
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "PAPI_DP_OPS");
    REQUIRE(plan->events->len == 1);
    CHECK_CONTAINS(MESSAGE(event_at(plan, 0)->missing), "does not define it for this CPU");
}

static void rows_need_no_table_of_libpfm4(void)
{
    g_autoptr(lp_machine) machine = plain_machine("emr", 3);
    g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "cache-misses");
    lp_encoding best = best_encoding(plan, 0);
    check_code("misses", best, PERF_TYPE_RAW, 0x20d1);
    CHECK_TEXT(best.level, "L3");
    CHECK(!lp_encoding_is_named(&best), "libpfm4 knows %s", best.native);
}

TEST_MAIN(TEST(basic_presets_fall_back_to_generic_events), TEST(other_presets_are_missing),
          TEST(rows_need_no_table_of_libpfm4))
