#include "counters/plan/period.h"
#include "tests/counters/machines.h"

#include <math.h>

static void given_periods_stay_and_rare_events_get_the_next_free_prime(void)
{
    static const struct {
        const char *list;
        lp_period_options options;
        uint64_t periods[2];
    } cases[] = {
        {"page-faults,cache-misses", {1000, 0, 0}, {101, 10007}},
        {"page-faults,cache-misses", {100, 0, 1e9}, {1009, 100003}},
        {"cpu-clock@1000000,page-faults", {0, 0, 3e9}, {1000000, 101}},
        {"major-faults,page-faults", {1e6, 0, 0}, {1, 1}},
        {"r11@5000,L1-dcache-load-misses", {1000, 0, 1e9}, {5000, 50021}},
        {"cache-misses,instructions@10007", {1000, 0, 1e9}, {10009, 10007}},
        {"cycles,instructions@64", {1000, 4096, 1e9}, {4096, 64}},
        {"cpu-clock,cycles", {0, 1000000, 1e9}, {1000000, 1000000}},
        {"perf::cycles:period=64,perf::branches:period=64@32", {1000, 0, 0}, {64, 32}},
        {"page-faults,cache-misses", {1e-30, 0, 0}, {1000000000039, 1000000000061}},
    };
    g_autoptr(lp_machine) machine = plain_machine("skx", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, cases[i].list);
        REQUIRE(plan->events->len == 2 && lp_choose_periods(plan, &cases[i].options, NULL));
        CHECK_EQUAL(event_at(plan, 0)->period, cases[i].periods[0]);
        CHECK_EQUAL(event_at(plan, 1)->period, cases[i].periods[1]);
    }
}

static void any_rate_is_met_within_two_percent(void)
{
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (unsigned i = 0; i < 60; i++) {
        lp_period_options options = {.rate_hz = g_rand_double_range(random, 1, 20000),
                                     .clock_hz = g_rand_double_range(random, 1e9, 5e9)};
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "cycles,instructions,cpu-clock,r11");
        REQUIRE(lp_choose_periods(plan, &options, NULL));
        double within = options.rate_hz / 50;
        CHECK_NEAR(options.clock_hz / event_at(plan, 0)->period, options.rate_hz, within);
        CHECK_NEAR(1e9 / event_at(plan, 2)->period, options.rate_hz, within);
        CHECK_NEAR(options.clock_hz / event_at(plan, 3)->period, options.rate_hz, within);
        CHECK(event_at(plan, 0)->period != event_at(plan, 1)->period, "two events in step");
    }
}

/* Of a function that takes a quarter of each turn, wherever in the turn that lies. */
static double worst_error_of_a_quarter(uint64_t period, double pace)
{
    enum { SAMPLES = 1000, SLOTS = 40 };
    unsigned hits[SLOTS] = {0};
    for (unsigned i = 0; i < SAMPLES; i++)
        hits[(unsigned)(fmod(i * (double)period / pace + 0.01, 1) * SLOTS)]++;

    double worst = 0;
    for (unsigned start = 0; start < SLOTS; start++) {
        double samples = 0;
        for (unsigned slot = start; slot < start + SLOTS / 4; slot++)
            samples += hits[slot % SLOTS];
        worst = fmax(worst, fabs(samples / SAMPLES - 0.25));
    }
    return worst;
}

static void check_paces(uint64_t period, double per_second, double rate_hz)
{
    static const double paces_s[] = {
        50e-6, 100e-6, 125e-6,  200e-6,  250e-6,   500e-6,   1e-3,     2e-3,     2.5e-3,
        3e-3,  4e-3,   5e-3,    8e-3,    10e-3,    20e-3,    25e-3,    40e-3,    50e-3,
        0.1,   1,      1 / 30., 1 / 60., 1 / 120., 1 / 128., 1 / 256., 1 / 1024.};
    /* What 1,000 samples at random times stay within in 95% of runs. */
    const double noise = 1.96 * sqrt(0.25 * 0.75 / 1000);

    for (size_t i = 0; i < G_N_ELEMENTS(paces_s); i++) {
        gboolean has_enough_turns = 1000 / rate_hz >= 10 * paces_s[i];
        double error = worst_error_of_a_quarter(period, paces_s[i] * per_second);
        CHECK(!has_enough_turns || error <= noise, "%g s at %g a second and -F %g is off by %g",
              paces_s[i], per_second, rate_hz, error);
    }
}

static void no_round_pace_falls_in_step(void)
{
    static const double rates_hz[] = {1,   10,   50,   60,   99,   100,  200,   250,   500,
                                      997, 1000, 1024, 2000, 4000, 5000, 10000, 20000, 50000};
    static const double clocks_hz[] = {1e9, 2e9, 2.4e9, 2.5e9, 3e9, 3.2e9, 4e9, 5e9};
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);

    for (size_t r = 0; r < G_N_ELEMENTS(rates_hz); r++) {
        for (size_t c = 0; c < G_N_ELEMENTS(clocks_hz); c++) {
            /* The clock rate is never measured exactly. */
            lp_period_options options = {rates_hz[r], 0, clocks_hz[c] * (c % 2 ? 1.003 : 0.998)};
            g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "cpu-clock,cycles,instructions");
            REQUIRE(lp_choose_periods(plan, &options, NULL));

            check_paces(event_at(plan, 0)->period, 1e9, rates_hz[r]);
            check_paces(event_at(plan, 1)->period, clocks_hz[c], rates_hz[r]);
            check_paces(event_at(plan, 2)->period, clocks_hz[c], rates_hz[r]);
        }
    }
}

static void a_timer_period_that_the_kernel_would_stretch_is_refused(void)
{
    static const struct {
        const char *list;
        lp_period_options options;
        gboolean accepted;
    } cases[] = {
        {"cpu-clock@10000", {1000, 0, 0}, TRUE},    {"cpu-clock@9999", {1000, 0, 0}, FALSE},
        {"perf::task-clock", {1000, 50, 0}, FALSE}, {"cpu-clock", {100000, 0, 0}, TRUE},
        {"cpu-clock", {200000, 0, 0}, FALSE},
    };
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, cases[i].list);
        CHECK_EQUAL(lp_choose_periods(plan, &cases[i].options, &error), cases[i].accepted);
        if (!cases[i].accepted)
            CHECK_CONTAINS(MESSAGE(error), "at least 10000");
    }
}

TEST_MAIN(TEST(given_periods_stay_and_rare_events_get_the_next_free_prime),
          TEST(no_round_pace_falls_in_step), TEST(any_rate_is_met_within_two_percent),
          TEST(a_timer_period_that_the_kernel_would_stretch_is_refused))
