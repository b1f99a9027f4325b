/* From verdicts to findings: joining, savings, order and thresholds. */
#include "analysis/findings/finding_table.h"
#include "tests/analysis/verdicts.h"

/* Each fix as "TITLE@LINE=SAVING". */
static char *fixes_text(const lp_findings *findings)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < findings->fixes->len; i++) {
        const lp_fix *fix = findings->fixes->pdata[i];
        g_autofree char *title = lp_fix_title(fix);
        g_string_append_printf(text, "%s%s@%u=", i ? "|" : "", title, lp_fix_first(fix)->line);
        if (!isnan(fix->saving_percent))
            g_string_append_printf(text, "%.0f", fix->saving_percent);
    }
    return g_string_free(text, FALSE);
}

static void verdicts_become_fixes(void)
{
    const struct {
        const made_up_verdict *verdicts;
        const char *fixes;
        unsigned rows;
    } cases[] = {
        /* By saving, not by share; without an estimate last. */
        {VERDICTS({"atomics", 5, 40, NAN}, {"division", 10, 30, 1.25},
                  {"strided-walk", 20, 20, 10}),
         "Strided walk@20=18|Division@10=6|Atomics@5=", 3},
        /* Too little to gain, with an estimate and without. */
        {VERDICTS({"division", 10, 50, 1.02}, {"atomics", 20, 8, NAN}), "", 0},
        /* Two copies of a loop: 40 / 4 + 20 / 2 are left. */
        {VERDICTS({"scalar-loop", 10, 40, 4}, {"scalar-loop", 10, 20, 2}), "Scalar loop@10=40", 1},
        {VERDICTS({"scalar-loop", 10, 40, 4}, {"division", 10, 20, 2}),
         "Scalar loop@10=30|Division@10=10", 2},
        /* Flat: none of these would do alone. */
        {VERDICTS({"scalar-loop", 10, 3, 2}, {"scalar-loop", 20, 3, 2}, {"scalar-loop", 30, 3, 2},
                  {"scalar-loop", 40, 3, 2}, {"division", 50, 8, 2}),
         "4 scalar loops, 12%@10=6|Division@50=4", 5},
        {VERDICTS({"scalar-loop", 10, 2, 2}, {"scalar-loop", 20, 2, 2}, {"scalar-loop", 30, 2, 2}),
         "", 0},
        /* One that outweighs the rest stands alone. */
        {VERDICTS({"scalar-loop", 10, 60, 2}, {"scalar-loop", 20, 6, 2}, {"scalar-loop", 30, 4, 2},
                  {"scalar-loop", 40, 4, 2}),
         "Scalar loop@10=30|3 scalar loops, 14%@20=7", 4},
        {VERDICTS({"unoptimised-build", 10, 20, 4}, {"unoptimised-build", 20, 40, 4},
                  {"unoptimised-build", 30, 20, 4}),
         "Unoptimised build@20=60", 1},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(judged_run) run = judge(cases[i].verdicts, NULL, 0);
        g_autofree char *fixes = fixes_text(run->findings);
        g_autoptr(lp_table) table = lp_tabulate_findings(run->findings);
        CHECK_TEXT(fixes, cases[i].fixes);
        CHECK_EQUAL(table->rows->len, cases[i].rows);
    }
}

static void a_saving_is_a_share_of_all_the_time(void)
{
    g_autoptr(judged_run) run = judge(VERDICTS({"strided-walk", 10, 80, 4}), NULL, 3);
    g_autoptr(lp_table) table = lp_tabulate_findings(run->findings);
    REQUIRE(table->rows->len == 1);

    CHECK_EQUAL(number_at(table, 0, "percent"), 80);
    CHECK_EQUAL(number_at(table, 0, "speedup_est"), 4);
    CHECK_NEAR(number_at(table, 0, "saving_percent_est"), 60.0 / 4, 0.01);
    CHECK_TEXT(lp_table_get(table, 0, "loop").text, "/made/up.c:10-11");
    CHECK_TEXT(lp_table_get(table, 0, "function").text, "sweep");

    g_autoptr(lp_table) messages = lp_finding_messages(table);
    CHECK_TEXT(lp_table_get(messages, 0, "message").text,
               "Strided walk, could save 15%: q steps 8,000 B. Make i the inner loop.");
}

static void conditions_on_code_choose_among_findings(void)
{
    const made_up_verdict *verdicts = VERDICTS({"strided-walk", 10, 80, 4});
    g_autoptr(judged_run) here = judge(verdicts, (char *[]){"function=solve_x", "cpu=0", NULL}, 0);
    CHECK_EQUAL(here->findings->worthwhile->len, 1);

    g_autoptr(judged_run) elsewhere = judge(verdicts, (char *[]){"function=output", NULL}, 0);
    CHECK_EQUAL(elsewhere->findings->worthwhile->len, 0);
}

static void only_a_hot_loop_is_said_to_be_near_its_bound(void)
{
    g_autoptr(judged_run) hot = judge(VERDICTS({"", 10, 70, NAN}), NULL, 0);
    CHECK(hot->findings->near_bound && hot->findings->near_bound->line == 10, "it is not named");
    CHECK_EQUAL(hot->findings->all->len, 0);

    g_autoptr(judged_run) cold = judge(VERDICTS({"", 10, 5, NAN}), NULL, 0);
    CHECK(!cold->findings->near_bound, "a cold loop is named");
}

TEST_MAIN(TEST(verdicts_become_fixes), TEST(a_saving_is_a_share_of_all_the_time),
          TEST(conditions_on_code_choose_among_findings),
          TEST(only_a_hot_loop_is_said_to_be_near_its_bound))
