/* Every metric of events.def on given counts, with results worked out from the vendors' formulas.
 */
#include "counters/catalog/formula.h"
#include "counters/plan/metrics.h"
#include "tests/counters/machines.h"

#include <math.h>

#define HASWELLS "hsw bdw "
#define SKYLAKES "skl skx clx "
#define ICELAKES "icl icx "
#define RAPIDS "spr emr gnr "
#define INTEL HASWELLS SKYLAKES ICELAKES RAPIDS "srf adl "
#define ZEN "zen2 zen3 zen4 zen5 "
#define NEOVERSE "n1 v1 neoverse-n2-r0p2 n2 v2 "
#define KNOWN INTEL ZEN NEOVERSE "a64fx "
#define ALL KNOWN "other"

static const char counts[] =
    " seconds=2e-6 cycles=1000 instructions=2000 branches=400 branch_misses=10 l1d_loads=800"
    " l1d_misses=200 l2_misses=80 PAPI_L2_DCM=60 cache_misses=8 memory_reads=50 l3_hits=24"
    " memory_fills=20 l1_memory_prefetches=5 l2_memory_prefetches=40 l2_refills=90"
    " l2_demand_merges=7 l2_prefetch_merges=3"
    " l1_dtlb_misses=30 dtlb_walks=5 dtlb_load_walks=6 dtlb_store_walks=1 frontend_stalls=110"
    " backend_stalls=330 frontend_slots=600 backend_slots=2400 sibling_slots=1500 wasted_slots=800"
    " issued_slots=1500 retired_slots=1200 recovery_cycles=25 thread_ticks=40"
    " lone_ticks=10 pipeline_slots=5000 topdown_retiring=1600 topdown_bad_spec=400"
    " topdown_fe_bound=800 topdown_be_bound=1200 dropped_slots=50 pipeline_clears=5"
    " topdown_heavy_ops=400 topdown_br_mispredict=300 topdown_fetch_lat=450 topdown_mem_bound=1000"
    " heavy_slots=200 microcode_slots=125 fused_slots=1100 mispredict_slots=500"
    " pipeline_restarts=30 fetch_stalls=50 fetch_latency_slots=350 memory_slots=1500"
    " load_stalls=300 l1_miss_stalls=250 l2_miss_stalls=180 memory_stalls=120 store_stalls=60"
    " execution_stalls=400 one_port_cycles=110 two_port_cycles=100 retire_stalls=400"
    " fp_scalar_double=100 fp_scalar_single=300 fp_128_double=1 fp_128_single=3 fp_256_double=7"
    " fp_256_single=20 fp_512_double=50 fp_512_single=90 fp_ops=7000 fp_scalar_uops=40"
    " fp_128_uops=10 fp_256_uops=30 fp_512_uops=120 fp_fixed_ops=1000 fp_sve_ops=4000"
    " PAPI_DP_OPS=500 PAPI_SP_OPS=100";

#define LEVEL_1 "retiring bad_speculation frontend_bound backend_bound"
#define LEVEL_2                                                                                    \
    "heavy_operations light_operations branch_mispredicts machine_clears fetch_latency "           \
    "fetch_bandwidth memory_bound core_bound"
#define STALLS "l1_stall_share l2_stall_share l3_stall_share memory_stall_share store_stall_share"

/* Each column is its value over `whole`. */
typedef struct {
    const char *cpus, *columns;
    double whole, values[8];
    lp_cores conditions;
} example;

/* clang-format off */
static const example examples[] = {
    {ALL, "ipc cpi", 1, {2, 0.5}, 0},
    {ALL, "l1d_mpki cache_mpki", 1, {100, 4}, 0},
    {KNOWN, "l2_mpki", 1, {40}, 0},
    {"other", "l2_mpki l1d_miss_ratio_est l2_miss_ratio_est", 1, {30, 0.25, 0.3}, 0},
    {INTEL, "l1d_miss_ratio l2_miss_ratio llc_miss_ratio", 1, {0.25, 0.4, 0.1}, 0},
    {ZEN NEOVERSE, "l1d_miss_ratio_est l2_miss_ratio_est llc_miss_ratio_est", 1, {0.25, 0.4, 0.1}, 0},
    {ALL, "branch_mpki branch_miss_ratio branch_share", 1, {5, 0.025, 0.2}, 0},
    {INTEL "other", "dtlb_mpki dtlb_load_mpki", 1, {3.5, 3}, 0},
    {ZEN NEOVERSE "a64fx", "dtlb_mpki l1_dtlb_mpki", 1, {2.5, 15}, 0},

    /* 4,000 slots; 2,500 with a sibling that runs for three quarters of the time. */
    {HASWELLS SKYLAKES, LEVEL_1, 4000, {1200, 400, 600, 1800}, 0},
    {HASWELLS SKYLAKES, LEVEL_1, 2500, {1200, 400, 600, 300}, LP_WITH_SMT},
    /* 50 dropped operations leave the front end; on Ice Lake 25 slots join the back end. */
    {ICELAKES, LEVEL_1, 5000, {1200, 825, 550, 2425}, 0},
    {ICELAKES, LEVEL_1, 4000, {1600, 425, 750, 1225}, LP_WITH_SLOTS_GROUP},
    {RAPIDS, LEVEL_1, 5000, {1200, 850, 550, 2400}, 0},
    {RAPIDS, LEVEL_1, 4000, {1600, 450, 750, 1200}, LP_WITH_SLOTS_GROUP},
    {"srf adl", LEVEL_1, 5000, {1200, 800, 600, 2400}, 0},
    {"zen4 zen5", LEVEL_1 " smt_contention", 6000, {1200, 300, 600, 2400, 1500}, LP_WITH_SMT},
    /* 3,000 slots stall, and four fifths of the rest retire. Each of 5 flushes takes 4 cycles. */
    {"v1", LEVEL_1, 8000, {4000, 1000 + 160, 600 - 160, 2400}, 0},
    {"v2", LEVEL_1, 8000, {4000, 1000 + 160, 600 - 40, 2400 - 120}, 0},
    {"n2", LEVEL_1, 5000, {1600, 400 + 100, 600 - 25, 2400 - 75}, 0},
    /* Less the erratum's 1,000, the front end would be at -400; it stops at 0. */
    {"neoverse-n2-r0p2", LEVEL_1, 5425, {2400, 600 + 100, 0, 2400 - 75}, 0},
    {"zen2 zen3 n1 a64fx other", "frontend_stall_share", 1, {0.11}, 0},
    {"n1 a64fx other", "backend_stall_share", 1, {0.33}, 0},

    /* A quarter of the flushes are mispredictions. Loads and stores stall for 360 cycles. */
    {HASWELLS, "heavy_operations light_operations branch_mispredicts fetch_latency", 4000, {100, 1100, 100, 200}, 0},
    {SKYLAKES, LEVEL_2, 4000, {300, 900, 100, 300, 200, 400, 1080, 720}, 0},
    {ICELAKES, LEVEL_2, 5000, {100, 1100, 206.25, 618.75, 200, 350, 2425 * 360.0 / 594, 2425 * 234.0 / 594}, 0},
    {RAPIDS, LEVEL_2, 5000, {200, 1000, 500, 350, 250, 300, 1500, 900}, 0},
    {RAPIDS, LEVEL_2, 4000, {400, 1200, 300, 150, 400, 350, 1000, 200}, LP_WITH_SLOTS_GROUP},
    {"srf", LEVEL_2, 5000, {200, 1000, 500, 300, 350, 250, 2160, 240}, 0},
    {"zen4", LEVEL_2, 6000, {200, 1000, 75, 225, 300, 300, 1800, 600}, 0},
    {"zen5", LEVEL_2, 6000, {200, 1000, 75, 225, 400, 200, 1800, 600}, 0},

    /* 8 misses of L3 weigh 56, against 24 hits. */
    {HASWELLS, STALLS, 1000, {50, 70, 54, 126, 60}, 0},
    {SKYLAKES ICELAKES RAPIDS "srf adl", STALLS, 1000, {50, 70, 60, 120, 60}, 0},
    {"zen4 zen5", "load_stall_share store_stall_share", 1000, {300, 60}, 0},
    {"v1 n2 v2", "memory_stall_share", 1000, {120}, 0},
    {"a64fx", "l1_stall_share l2_stall_share memory_stall_share", 1000, {50, 70, 120}, 0},

    /* 400 scalar operations; 2 + 12 + 28 + 160 up to 256 bits; 400 + 1,440 at 512. */
    {"bdw skl", "gflops vector_share", 1, {0.301, 202.0 / 602}, 0},
    {"skx clx " ICELAKES RAPIDS, "gflops vector_share", 1, {1.221, 2042.0 / 2442}, 0},
    {ZEN "srf", "gflops", 1, {3.5}, 0},
    {"zen4 zen5", "vector_uop_share", 1, {0.8}, 0},
    {"n2 v2", "gflops_est gflops_no_sve_est", 1, {2.5, 0.5}, 0},
    {"v1", "gflops_est", 1, {4.5}, 0},
    {"a64fx", "gflops_est", 1, {8.5}, 0},
    {"other", "gflops", 1, {0.3}, 0},

    /* 50, 65, 60 and 80 lines of 64 bytes. */
    {INTEL NEOVERSE "zen5 other", "memory_gb_per_s_est", 1, {1.6}, 0},
    {"zen2", "memory_gb_per_s_est", 1, {2.08}, 0},
    {"zen3 zen4", "memory_gb_per_s_est", 1, {1.92}, 0},
    {"a64fx", "memory_gb_per_s_est", 1, {2.56}, 0},
};
/* clang-format on */

static lp_machine *machine_under(const char *cpu, lp_cores conditions)
{
    lp_machine *machine = lp_machine_imagine(cpu, NULL) ?: plain_machine(NULL, 0);
    machine->smt = (conditions & LP_WITH_SMT) != 0;
    machine->line_bytes = 64;
    return machine;
}

/* Only a counting plan reads the top-down register. */
static lp_plan *plan_under(const lp_machine *machine, lp_cores conditions)
{
    return lp_plan_new(machine, !(conditions & LP_WITH_SLOTS_GROUP), FALSE);
}

/* With a plan, names are looked up in its rows of events.def first, which go into `used`. */
static double value_of(const char *text, const char *given, const lp_plan *plan, GHashTable *used)
{
    g_autoptr(lp_formula) formula = lp_formula_parse(text, NULL);
    if (!formula)
        return NAN;

    const GPtrArray *names = lp_formula_names(formula);
    g_autofree double *values = g_new(double, names->len);
    for (unsigned i = 0; i < names->len; i++) {
        g_autofree char *key = g_strconcat(" ", names->pdata[i], "=", NULL);
        const char *count = strstr(given, key);
        values[i] = count ? g_ascii_strtod(count + strlen(key), NULL) : NAN;
        if (!plan)
            continue;

        const lp_formula_row *row = lp_plan_formula_row(plan, names->pdata[i]);
        if (g_str_equal(names->pdata[i], "LINE_BYTES"))
            values[i] = 64;
        if (row) {
            g_hash_table_add(used, (void *)row);
            values[i] = value_of(row->formula, given, plan, used);
        }
    }
    return lp_formula_evaluate(formula, values);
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
static void check_planned(lp_plan *plan, const char *cpu, const char *column, double wanted)
{
    const lp_formula_row *row = lp_plan_formula_row(plan, column);
    REQUIRE(row);
    if (!metric_of(plan, column))
        REQUIRE(lp_plan_add_metrics(plan, row->set, lacks_encoding, FALSE, NULL));
    const lp_metric *metric = metric_of(plan, column);
    CHECK_EQUAL(metric == NULL, row->decimals == LP_STANDARD_RATIO);
    if (!metric)
        return;

    double got = value_of(metric->missing ? "" : metric->formula, counts, NULL, NULL);
    CHECK(fabs(got - wanted) < 1e-9, "planned %s on %s: %g %s", column, cpu, got,
          MESSAGE(metric->missing));
}

static void check_example(const example *e, const char *cpu, GHashTable *used)
{
    g_autoptr(lp_machine) machine = machine_under(cpu, e->conditions);
    g_autoptr(lp_plan) plan = plan_under(machine, e->conditions);
    g_auto(GStrv) columns = g_strsplit(e->columns, " ", -1);
    for (unsigned i = 0; columns[i]; i++) {
        double wanted = e->values[i] / e->whole;
        double got = value_of(columns[i], counts, plan, used);
        CHECK(fabs(got - wanted) < 1e-9, "%s on %s: %g, not %g", columns[i], cpu, got, wanted);
        if (!g_str_equal(cpu, "other")) /* which takes PAPI's presets for this machine */
            check_planned(plan, cpu, columns[i], wanted);
    }
}

static void every_formula_gives_the_worked_out_result(void)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_auto(GStrv) cpus = g_strsplit(examples[i].cpus, " ", -1);
        for (char **cpu = cpus; *cpu && **cpu; cpu++)
            check_example(&examples[i], *cpu, used);
    }
    for (const lp_formula_row *row = lp_formula_rows; row->name; row++)
        CHECK(g_hash_table_contains(used, row), "%s = %s has no test", row->name, row->formula);
}

/* Counts that no CPU would give, as sampling a short function can. */
static char *random_counts(const lp_plan *plan, GRand *random)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < plan->events->len; i++)
        g_string_append_printf(text, " %s=%d", event_at(plan, i)->column,
                               1 << g_rand_int_range(random, 0, 12));
    return g_string_free(text, FALSE);
}

static void check_shares(const char *cpu, lp_cores conditions, const char *set, GRand *random)
{
    g_autoptr(lp_machine) machine = machine_under(cpu, conditions);
    g_autoptr(lp_plan) plan = plan_under(machine, conditions);
    REQUIRE(lp_plan_add_metrics(plan, set, lacks_encoding, TRUE, NULL));

    /* Level 2 leaves the sibling's share as it is. */
    if (g_str_equal(set, "topdown2") && lp_plan_formula_row(plan, "smt_contention"))
        REQUIRE(lp_plan_add_metrics(plan, "x=smt_contention", lacks_encoding, TRUE, NULL));

    for (unsigned round = 0; round < 20; round++) {
        g_autofree char *given = random_counts(plan, random);
        double sum = 0;
        for (unsigned i = 0; i < plan->metrics->len; i++) {
            const lp_metric *metric = plan->metrics->pdata[i];
            double share = value_of(metric->formula, given, NULL, NULL);
            CHECK(share >= 0, "%s on %s is %g from%s", metric->column, cpu, share, given);
            sum += share;
        }
        CHECK(fabs(sum - 1) < 1e-9, "%s on %s adds up to %g from%s", set, cpu, sum, given);
    }
}

static void shares_add_up_to_one_whatever_the_counts(void)
{
    static const char *const cases[][2] = {
        {"topdown", "hsw skx icx spr srf adl zen4 zen5 v1 neoverse-n2-r0p2 n2 v2"},
        {"topdown2", "skx icx spr srf zen4 zen5"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) cpus = g_strsplit(cases[i][1], " ", -1);
        for (char **cpu = cpus; *cpu; cpu++) {
            check_shares(*cpu, 0, cases[i][0], random);
            check_shares(*cpu, LP_WITH_SMT | LP_WITH_SLOTS_GROUP, cases[i][0], random);
        }
    }
}

static void regions_do_without_the_top_down_register(void)
{
    g_autoptr(lp_machine) machine = machine_under("spr", 0);
    g_autoptr(lp_plan) plan = lp_plan_new(machine, COUNTING, FALSE);
    plan->by_region = TRUE;
    REQUIRE(lp_plan_add_metrics(plan, "topdown", lacks_encoding, TRUE, NULL));
    check_columns(plan, "retired_slots pipeline_slots frontend_slots dropped_slots backend_slots");
}

static void a_set_is_refused_only_if_nothing_of_it_is_possible(void)
{
    static const struct {
        const char *cpu, *set;
        gboolean sampling, strict;
        const char *refusal;
    } cases[] = {
        {"hsw", "flops", COUNTING, FALSE, "needs fp-scalar-double"},
        {"hsw", "flops", COUNTING, FALSE, "use 'lastprof run -m flops'"},
        {"hsw", "flops", SAMPLING, FALSE, NULL},
        {"hsw", "flops", SAMPLING, TRUE, "needs fp-scalar-double"},
        {"icx", "topdown,topdown2,stalls", SAMPLING, TRUE, NULL},
        {"v2", "topdown2", COUNTING, FALSE, "lastprof knows no such event on neoverse-v2"},
        {"skx", "topdown", SAMPLING, TRUE, NULL},
        {"zen3", "topdown", COUNTING, FALSE, NULL},
        {"zen3", "topdown", COUNTING, TRUE, "needs retired-slots"},
        {"spr", " IPC,Cache , branch,tlb,topdown,flops,memory,ipc", COUNTING, TRUE, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_machine) machine = plain_machine(cases[i].cpu, 0);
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
    g_autoptr(lp_machine) machine = plain_machine("zen2", 0);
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
          TEST(shares_add_up_to_one_whatever_the_counts),
          TEST(regions_do_without_the_top_down_register),
          TEST(a_set_is_refused_only_if_nothing_of_it_is_possible),
          TEST(a_missing_metric_takes_no_counter), TEST(formulas_reuse_events_that_count_the_same),
          TEST(metrics_that_double_at_each_step_are_refused))
