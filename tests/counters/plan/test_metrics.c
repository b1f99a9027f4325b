/* Every metric of events.def on given counts, with results worked out from the vendors' formulas.
 */
#include "counters/catalog/formula.h"
#include "counters/plan/metrics.h"
#include "tests/counters/machines.h"

#include <math.h>

SET_AT_START(LIBPFM_ENCODE_INACTIVE, "1")

#define ZEN2 "amd64_fam17h_zen2"
#define ZEN3 "amd64_fam19h_zen3"
#define ZEN4 "amd64_fam19h_zen4"
#define INTEL "hsw_ep bdw_ep skx icx spr"
#define ZEN ZEN2 " " ZEN3 " " ZEN4
#define ARM "arm_n1 arm_v1"
#define ALL INTEL " " ZEN " " ARM " other"

static const char counts[] =
    " seconds=2e-6 cycles=1000 instructions=2000 branches=400 branch_misses=10 l1d_loads=800"
    " l1d_misses=200 l2_misses=80 PAPI_L2_DCM=60 cache_misses=8 memory_reads=50"
    " l1_dtlb_misses=30 dtlb_walks=5 dtlb_load_walks=6 dtlb_store_walks=1 frontend_stalls=110"
    " backend_stalls=330 frontend_slots=600 backend_slots=2400 sibling_slots=900"
    " stalled_slots=3200 issued_slots=1500 retired_slots=1200 recovery_cycles=25 thread_ticks=40"
    " lone_ticks=10 pipeline_slots=5000 topdown_retiring=1600 topdown_bad_spec=400"
    " topdown_fe_bound=800 topdown_be_bound=1200 dropped_slots=50 pipeline_clears=5"
    " fp_scalar_double=100 fp_scalar_single=300 fp_128_double=1 fp_128_single=3 fp_256_double=7"
    " fp_256_single=20 fp_512_double=50 fp_512_single=90 fp_ops=7000 fp_scalar_uops=40"
    " fp_128_uops=10 fp_256_uops=30 fp_512_uops=120 fp_fixed_ops=1000 fp_sve_ops=4000"
    " PAPI_DP_OPS=500 PAPI_SP_OPS=100";

static const struct {
    const char *pmus, *column;
    double value;
    gboolean smt;
} results[] = {
#define ROW(pmus, column, value)                                                                   \
    {                                                                                              \
        pmus, column, value, FALSE                                                                 \
    }
    ROW(ALL, "ipc", 2),
    ROW(ALL, "cpi", 0.5),
    ROW(ALL, "l1d_mpki", 100),
    ROW(INTEL " " ZEN " " ARM, "l2_mpki", 40),
    ROW("other", "l2_mpki", 30),
    ROW(ALL, "cache_mpki", 4),
    ROW(INTEL, "l1d_miss_ratio", 0.25),
    ROW(INTEL, "l2_miss_ratio", 0.4),
    ROW(INTEL, "llc_miss_ratio", 0.1),
    ROW(ZEN " " ARM " other", "l1d_miss_ratio_est", 0.25),
    ROW(ZEN " " ARM, "l2_miss_ratio_est", 0.4),
    ROW("other", "l2_miss_ratio_est", 0.3),
    ROW(ZEN " " ARM, "llc_miss_ratio_est", 0.1),
    ROW(ALL, "branch_mpki", 5),
    ROW(ALL, "branch_miss_ratio", 0.025),
    ROW(ALL, "branch_share", 0.2),
    ROW(INTEL " other", "dtlb_mpki", 3.5),
    ROW(ZEN " " ARM, "dtlb_mpki", 2.5),
    ROW(INTEL " other", "dtlb_load_mpki", 3),
    ROW(ZEN " " ARM, "l1_dtlb_mpki", 15),
    /* 4,000 slots; 2,500 with a sibling that runs for three quarters of the time. */
    ROW("hsw_ep bdw_ep skx", "retiring", 0.3),
    ROW("hsw_ep bdw_ep skx", "bad_speculation", 0.1),
    ROW("hsw_ep bdw_ep skx", "frontend_bound", 0.15),
    ROW("hsw_ep bdw_ep skx", "backend_bound", 0.45),
    {"hsw_ep bdw_ep skx", "retiring", 0.48, TRUE},
    {"hsw_ep bdw_ep skx", "bad_speculation", 0.16, TRUE},
    {"hsw_ep bdw_ep skx", "frontend_bound", 0.24, TRUE},
    {"hsw_ep bdw_ep skx", "backend_bound", 0.12, TRUE},
    ROW("icx spr", "retiring", 0.4),
    ROW("icx spr", "frontend_bound", 0.19),
    ROW("icx", "backend_bound", 0.305),
    ROW("icx", "bad_speculation", 0.105),
    ROW("spr", "backend_bound", 0.3),
    ROW("spr", "bad_speculation", 0.11),
    {ZEN4, "retiring", 0.2, TRUE},
    ROW(ZEN4, "bad_speculation", 0.05),
    ROW(ZEN4, "frontend_bound", 0.1),
    ROW(ZEN4, "backend_bound", 0.4),
    ROW(ZEN4, "smt_contention", 0.15),
    /* 8,000 slots, of which 0.6 issue; flushes move 0.02 from the front end to speculation. */
    ROW("arm_v1", "retiring", 0.48),
    ROW("arm_v1", "bad_speculation", 0.14),
    ROW("arm_v1", "frontend_bound", 0.055),
    ROW("arm_v1", "backend_bound", 0.3),
    ROW(ZEN2 " " ZEN3 " arm_n1 other", "frontend_stall_share", 0.11),
    ROW("arm_n1 other", "backend_stall_share", 0.33),
    /* 400 scalar operations; 2 + 12 + 28 + 160 up to 256 bits; 400 + 1,440 at 512. */
    ROW("bdw_ep", "gflops", 0.301),
    ROW("bdw_ep", "vector_share", 202.0 / 602),
    ROW("skx icx spr", "gflops", 1.221),
    ROW("skx icx spr", "vector_share", 2042.0 / 2442),
    ROW(ZEN, "gflops", 3.5),
    ROW(ZEN4, "vector_uop_share", 0.8),
    ROW("arm_v1", "gflops_est", 4.5),
    ROW("arm_v1", "gflops_no_sve_est", 0.5),
    ROW("other", "gflops", 0.3),
    ROW(INTEL " other", "memory_gb_per_s_est", 1.6),
    ROW(ZEN " " ARM, "memory_gb_per_s_est", 0.256),
};

static double value_of(const char *text, const char *pmu, gboolean smt, GHashTable *used)
{
    g_autoptr(lp_formula) formula = lp_formula_parse(text, NULL);
    const GPtrArray *names = formula ? lp_formula_names(formula) : NULL;
    g_autofree double *values = g_new(double, names ? names->len : 0);
    for (unsigned i = 0; names && i < names->len; i++) {
        const lp_formula_row *row = used ? lp_catalog_formula(names->pdata[i], pmu, smt) : NULL;
        g_autofree char *key = g_strconcat(" ", names->pdata[i], "=", NULL);
        const char *count = strstr(counts, key);
        values[i] = count ? g_ascii_strtod(count + strlen(key), NULL) : NAN;
        if (used && g_str_equal(names->pdata[i], "LINE_BYTES"))
            values[i] = 64;
        if (row) {
            g_hash_table_add(used, (void *)row);
            values[i] = value_of(row->formula, pmu, smt, used);
        }
    }
    return formula ? lp_formula_evaluate(formula, values) : NAN;
}

/* A kernel that opens whatever has an encoding. */
static void lacks_encoding(lp_plan *plan, unsigned first)
{
    for (unsigned i = first; i < plan->events->len; i++)
        if (lp_event_is_counted(event_at(plan, i)) && !event_at(plan, i)->encodings->len)
            g_set_error(&event_at(plan, i)->missing, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                        "no such event");
}

static const lp_metric *metric_of(const lp_plan *plan, const char *column)
{
    for (unsigned i = 0; i < plan->metrics->len; i++)
        if (g_str_equal(((lp_metric *)plan->metrics->pdata[i])->column, column))
            return plan->metrics->pdata[i];
    return NULL;
}

/* What -m puts into a plan gives the same as the rows. */
static void check_planned(const char *pmu, gboolean smt, const lp_formula_row *row, double wanted)
{
    g_autoptr(lp_machine) machine = plain_machine(pmu, 0);
    machine->smt = smt;
    machine->line_bytes = 64;
    g_autoptr(lp_plan) plan = lp_plan_new(machine, COUNTING, FALSE);
    REQUIRE(lp_plan_add_metrics(plan, row->set, lacks_encoding, FALSE, NULL));
    const lp_metric *metric = metric_of(plan, row->name);
    CHECK_EQUAL(metric == NULL, row->decimals == LP_STANDARD_RATIO);
    if (metric)
        CHECK_NEAR(value_of(metric->missing ? "" : metric->formula, pmu, smt, NULL), wanted, 1e-9);
}

static void every_formula_gives_the_worked_out_result(void)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(results) && has_x86_tables(); i++) {
        g_auto(GStrv) pmus = g_strsplit(results[i].pmus, " ", -1);
        for (char **pmu = pmus; *pmu; pmu++) {
            double got = value_of(results[i].column, *pmu, results[i].smt, used);
            CHECK(fabs(got - results[i].value) < 1e-9, "%s on %s: %g", results[i].column, *pmu,
                  got);
            if (strstr(INTEL ZEN, *pmu))
                check_planned(*pmu, results[i].smt,
                              lp_catalog_formula(results[i].column, *pmu, results[i].smt),
                              results[i].value);
        }
    }
    for (const lp_formula_row *row = lp_formula_rows; row->name && has_x86_tables(); row++)
        CHECK(g_hash_table_contains(used, row), "%s = %s has no test", row->name, row->formula);
}

static void a_set_is_refused_only_if_nothing_of_it_is_possible(void)
{
    static const struct {
        const char *pmu, *set;
        gboolean sampling, strict;
        const char *refusal;
    } cases[] = {
        {"hsw_ep", "flops", COUNTING, FALSE, "needs fp-scalar-double"},
        {"hsw_ep", "flops", COUNTING, FALSE, "use 'lastprof run -m flops'"},
        {"hsw_ep", "flops", SAMPLING, FALSE, NULL},
        {"hsw_ep", "flops", SAMPLING, TRUE, "needs fp-scalar-double"},
        {"icx", "topdown", SAMPLING, FALSE,
         "topdown-retiring: the CPU can count it but not sample"},
        {"skx", "topdown", SAMPLING, TRUE, NULL},
        {ZEN3, "topdown", COUNTING, FALSE, NULL},
        {ZEN3, "topdown", COUNTING, TRUE, "needs retired-slots"},
        {"spr", " IPC,Cache , branch,tlb,topdown,flops,memory,ipc", COUNTING, TRUE, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases) && has_x86_tables(); i++) {
        g_autoptr(lp_machine) machine = plain_machine(cases[i].pmu, 0);
        machine->line_bytes = 64;
        g_autoptr(lp_plan) plan = lp_plan_new(machine, cases[i].sampling, FALSE);
        g_autoptr(GError) error = NULL;
        CHECK_EQUAL(
            lp_plan_add_metrics(plan, cases[i].set, lacks_encoding, cases[i].strict, &error),
            !cases[i].refusal);
        if (cases[i].refusal)
            CHECK_CONTAINS(MESSAGE(error), cases[i].refusal);
    }
}

static void a_missing_metric_takes_no_counter(void)
{
    if (!has_x86_tables())
        return;
    g_autoptr(lp_machine) machine = plain_machine(ZEN2, 0);
    g_autoptr(lp_plan) plan = lp_plan_new(machine, COUNTING, FALSE);
    REQUIRE(lp_plan_add_metrics(plan, "topdown", lacks_encoding, FALSE, NULL));
    check_columns(plan, "frontend_stalls cycles");
    CHECK_CONTAINS(MESSAGE(metric_of(plan, "backend_bound")->missing), "backend-slots");
}

static void formulas_reuse_events_that_count_the_same(void)
{
    static const char *const cases[][4] = {
        {"c=cycles", "ipc", "c instructions", "c / instructions"},
        {"cycles=branches", "ipc", "cycles instructions cycles_2", "cycles_2 / instructions"},
        {"cycles:k", "ipc", "cycles instructions cycles_2", "cycles_2 / instructions"},
        {"cycles:k", "x=CYCLES/Seconds", "cycles", "cycles/seconds"},
        {"a=r1,A=r2", "x=A-a", "a A", "A-a"},
        {"r1", "x=r1+1,y=min(X, 2)*Page_Faults", "r1 page_faults", "min((r1+1), 2)*page_faults"},
        {"r1", "x=1/IPC", "r1 instructions cycles", "1/(instructions / cycles)"},
    };
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, cases[i][0]);
        REQUIRE(lp_plan_add_metrics(plan, cases[i][1], lacks_encoding, TRUE, NULL));
        check_columns(plan, cases[i][2]);
        CHECK_TEXT(((lp_metric *)plan->metrics->pdata[plan->metrics->len - 1])->formula,
                   cases[i][3]);
    }
}

static void metrics_that_double_at_each_step_are_refused(void)
{
    g_autoptr(GString) list = g_string_new("m0=cycles");
    for (unsigned i = 0; i < 60; i++)
        g_string_append_printf(list, ",m%u=m%u+m%u", i + 1, i, i);
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    g_autoptr(lp_plan) plan = lp_plan_new(machine, COUNTING, FALSE);
    g_autoptr(GError) error = NULL;
    CHECK(!lp_plan_add_metrics(plan, list->str, lacks_encoding, FALSE, &error), "accepted");
    CHECK_CONTAINS(MESSAGE(error), "too long");
}

TEST_MAIN(TEST(every_formula_gives_the_worked_out_result),
          TEST(a_set_is_refused_only_if_nothing_of_it_is_possible),
          TEST(a_missing_metric_takes_no_counter), TEST(formulas_reuse_events_that_count_the_same),
          TEST(metrics_that_double_at_each_step_are_refused))
