/* PAPI presets. libpfm4 and PAPI are told that this is a Skylake server. */
#include "counters/catalog/formula.h"
#include "counters/pmu/preset.h"
#include "tests/counters/machines.h"

#include <math.h>

SET_AT_START(LIBPFM_FORCE_PMU, "skx")

typedef struct {
    uint64_t config;
    double count;
} reading;

/* A derived event's value if user mode counted these, and anything else were unknown. */
static double value_of(const lp_plan *plan, const char *column, const reading *readings)
{
    const lp_event *event = lp_plan_find(plan, column);
    g_autoptr(lp_formula) formula =
        event && event->formula ? lp_formula_parse(event->formula, NULL) : NULL;
    if (!formula)
        return NAN;
    const GPtrArray *names = lp_formula_names(formula);
    g_autofree double *values = g_new(double, names->len);
    for (unsigned i = 0; i < names->len; i++) {
        const lp_event *term = lp_plan_find(plan, names->pdata[i]);
        const lp_encoding *encoding = term ? lp_event_encoding(term, 0) : NULL;
        values[i] = NAN;
        for (const reading *r = readings; encoding && r->config; r++)
            if (r->config == encoding->config && encoding->user && !encoding->kernel)
                values[i] = r->count;
    }
    return lp_formula_evaluate(formula, values);
}

static void a_plain_preset_is_its_native_event(void)
{
    if (!has_x86_tables())
        return;
    g_autoptr(lp_machine) machine = plain_machine("skx", 3);
    g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, "papi_tot_cyc:k");
    check_columns(plan, "PAPI_TOT_CYC");
    check_code("cycles", best_encoding(plan, 0), PERF_TYPE_RAW, 0x3c);
    CHECK(best_encoding(plan, 0).kernel && !best_encoding(plan, 0).user, "the mode is lost");
    CHECK_TEXT(event_at(plan, 0)->unit, "cycles");

    g_autoptr(lp_plan) masked = plan_of(machine, COUNTING, "PAPI_BR_CN:c=2");
    check_code("conditional branches", best_encoding(masked, 0), PERF_TYPE_RAW, 0x1c4 | 2 << 24);
}

static void terms_without_pebs_are_not_precise(void)
{
    if (!has_x86_tables())
        return;
    g_autoptr(lp_machine) machine = plain_machine("skx", 3);
    g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "PAPI_DP_OPS");
    REQUIRE(plan->events->len == 5);
    for (unsigned i = 1; i < plan->events->len; i++)
        CHECK_EQUAL(lp_event_encoding(event_at(plan, i), 0)->precise, 0);
}

static void a_derived_preset_is_a_formula_over_shared_terms(void)
{
    /* Instructions on 1, 2, 4 and 8 doubles; conditional branches, and those mispredicted. */
    static const reading readings[] = {
        {0x1c7, 1}, {0x4c7, 10}, {0x10c7, 100}, {0x40c7, 1000}, {0x1c4, 90}, {0x1c5, 7}, {0}};
    static const struct {
        const char *list, *column;
        unsigned events;
        double value;
    } cases[] = {
        {"PAPI_DP_OPS", "PAPI_DP_OPS", 5, 8421},
        {"flops=papi_dp_ops", "flops", 5, 8421},
        {"PAPI_DP_OPS,PAPI_VEC_DP", "PAPI_VEC_DP", 6, 1111},
        {"PAPI_BR_PRC", "PAPI_BR_PRC", 3, 83},
        {"PAPI_DP_OPS,scalar=fp_arith:scalar_double", "PAPI_DP_OPS", 5, 8421},
        /* These have a term's column, but count something else. */
        {"PAPI_DP_OPS,FP_ARITH:SCALAR_DOUBLE:k", "PAPI_DP_OPS", 6, 8421},
        {"PAPI_DP_OPS,FP_ARITH:SCALAR_DOUBLE:c=2", "PAPI_DP_OPS", 6, 8421},
        {"FP_ARITH_SCALAR_DOUBLE=cycles,PAPI_DP_OPS", "PAPI_DP_OPS", 6, 8421},
    };
    g_autoptr(lp_machine) machine = plain_machine("skx", 3);
    for (size_t i = 0; i < G_N_ELEMENTS(cases) && has_x86_tables(); i++) {
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, cases[i].list);
        CHECK_EQUAL(plan->events->len, cases[i].events);
        CHECK_EQUAL(value_of(plan, cases[i].column, readings), cases[i].value);
    }
}

static void terms_take_the_presets_mode_and_period(void)
{
    if (!has_x86_tables())
        return;
    g_autoptr(lp_machine) machine = plain_machine("skx", 3);
    g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "PAPI_DP_OPS:k@5000");
    REQUIRE(plan->events->len == 5);
    CHECK(!lp_event_is_counted(event_at(plan, 0)), "a formula is not opened");
    for (unsigned i = 1; i < plan->events->len; i++) {
        const lp_encoding *encoding = lp_event_encoding(event_at(plan, i), 0);
        CHECK(encoding && encoding->kernel && !encoding->user, "the mode of term %u", i);
        CHECK_EQUAL(event_at(plan, i)->period, 5000);
    }
}

static void a_preset_that_the_cpu_lacks_is_missing_not_wrong(void)
{
    g_autoptr(lp_machine) machine = plain_machine("skx", 3);
    g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "PAPI_CSR_FAL");
    REQUIRE(plan->events->len == 1);
    CHECK(g_error_matches(event_at(plan, 0)->missing, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT),
          "x86 has no store-conditional");
}

static void postfix_becomes_infix(void)
{
    static const char *const cases[][2] = {
        {"N0|", "a"},
        {"N1|N0|-|", "(b - a)"},
        {"N0|N1|4|*|+|", "(a + (b * 4))"},
        {"N0|N1|/", "(a / b)"},
        {"", NULL},
        {"N2|", NULL},
        {"N0|+|", NULL},
        {"N0|N1|", NULL},
        {"N0|#|*|", NULL},
    };
    g_autoptr(GPtrArray) terms = g_ptr_array_new();
    CHECK(!lp_preset_formula("N0|", terms), "there is no term 0");
    g_ptr_array_add(terms, "a");
    g_ptr_array_add(terms, "b");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *formula = lp_preset_formula(cases[i][0], terms);
        CHECK_TEXT(formula, cases[i][1]);
    }
}

TEST_MAIN(TEST(a_plain_preset_is_its_native_event), TEST(terms_without_pebs_are_not_precise),
          TEST(a_derived_preset_is_a_formula_over_shared_terms),
          TEST(terms_take_the_presets_mode_and_period),
          TEST(a_preset_that_the_cpu_lacks_is_missing_not_wrong), TEST(postfix_becomes_infix))
