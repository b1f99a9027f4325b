#include "analysis/base/statistics.h"
#include "tests/unit.h"

#include <math.h>

static void bounds_are_those_of_the_tables(void)
{
    static const double cases[][3] = {{0.025, 1, 12.706}, {0.025, 2, 4.303}, {0.025, 10, 2.228},
                                      {0.005, 5, 4.032},  {0.05, 30, 1.697}, {0.025, 1e5, 1.960}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        CHECK_NEAR(lp_student_bound(cases[i][0], cases[i][1]), cases[i][2], 0.001);
        CHECK_NEAR(lp_student_tail(-cases[i][2], cases[i][1]), 1 - cases[i][0], 1e-4);
    }
}

static void margin_survives_large_counts(void)
{
    lp_moments moments = {0};
    lp_moments_add(&moments, 1e15 + 1);
    CHECK(isnan(lp_moments_margin(&moments)), "one value has a margin");
    lp_moments_add(&moments, 1e15 + 2);
    lp_moments_add(&moments, 1e15 + 3);
    CHECK_NEAR(lp_moments_margin(&moments), 4.303 / sqrt(3), 0.001);
}

enum { TRIALS = 2000 };

static lp_series draw(GRand *random, unsigned runs, double mean, double deviation, double within)
{
    lp_series series = {0};
    for (unsigned i = 0; i < runs; i++) {
        double radius = sqrt(-2 * log(1 - g_rand_double(random)));
        lp_series_add(&series, mean + deviation * radius * cos(2 * G_PI * g_rand_double(random)),
                      within);
    }
    return series;
}

static void intervals_hold_the_true_factor_19_times_in_20(void)
{
    static const struct {
        unsigned base_runs, new_runs;
        double base_deviation, new_deviation, within;
    } cases[] = {{5, 5, 5, 5, 0}, {4, 12, 10, 2, 0}, {1, 8, 5, 5, 0}, {1, 1, 5, 5, 25}};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double held = 0, alarms = 0, low, high;
        for (unsigned trial = 0; trial < TRIALS; trial++) {
            lp_series base =
                draw(random, cases[i].base_runs, 100, cases[i].base_deviation, cases[i].within);
            lp_series new =
                draw(random, cases[i].new_runs, 125, cases[i].new_deviation, cases[i].within);
            lp_contrast contrast = lp_contrast_of(&base, &new);
            lp_contrast_interval(&contrast, &low, &high);
            held += low <= 1.25 && 1.25 <= high;
            alarms += lp_contrast_chance(&contrast, 1.25) < 0.05;
        }
        CHECK_NEAR(held / TRIALS, 0.95, 0.02);
        CHECK_NEAR(alarms / TRIALS, 0.05, 0.02);
    }
}

static void runs_that_agree_by_luck_keep_their_sampling_noise(void)
{
    lp_series base = {0}, new = {0};
    for (unsigned run = 0; run < 3; run++) {
        lp_series_add(&base, 4, 4);
        lp_series_add(&new, 5, 5);
    }
    lp_contrast contrast = lp_contrast_of(&base, &new);
    CHECK(lp_contrast_chance(&contrast, 1) > 0.2, "4 samples against 5 are a change");
}

static void holm_multiplies_by_the_tests_that_remain(void)
{
    double chances[] = {0.04, 0.01, 0.5, 0.011};
    const double adjusted[] = {0.08, 0.04, 0.5, 0.04};
    lp_adjust_chances(chances, G_N_ELEMENTS(chances));
    for (size_t i = 0; i < G_N_ELEMENTS(chances); i++)
        CHECK_NEAR(chances[i], adjusted[i], 1e-12);
}

static void many_rows_raise_no_more_alarms_and_hide_no_slowdown(void)
{
    enum { ROWS = 100, TABLES = 400 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    double alarms = 0, caught = 0, chances[ROWS];
    for (unsigned table = 0; table < TABLES; table++) {
        for (unsigned row = 0; row < ROWS; row++) {
            lp_series base = draw(random, 10, 100, 5, 0);
            lp_series new = draw(random, 10, row == 0 ? 125 : 100, 5, 0);
            lp_contrast contrast = lp_contrast_of(&base, &new);
            chances[row] = lp_contrast_chance(&contrast, 1);
        }
        lp_adjust_chances(chances, ROWS);
        gboolean any = FALSE;
        for (unsigned row = 1; row < ROWS; row++)
            any |= chances[row] < 0.05;
        alarms += any;
        caught += chances[0] < 0.05;
    }
    CHECK_NEAR(alarms / TABLES, 0.04, 0.03);
    CHECK_EQUAL(caught, TABLES);
}

TEST_MAIN(TEST(bounds_are_those_of_the_tables), TEST(margin_survives_large_counts),
          TEST(intervals_hold_the_true_factor_19_times_in_20),
          TEST(runs_that_agree_by_luck_keep_their_sampling_noise),
          TEST(holm_multiplies_by_the_tests_that_remain),
          TEST(many_rows_raise_no_more_alarms_and_hide_no_slowdown))
