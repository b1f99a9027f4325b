#include "counters/plan/period.h"
#include "tests/counters/machines.h"

static void periods_are_the_next_free_primes(void)
{
    /* The primes from 10^6 are 1000003 and 1000033. */
    static const struct {
        const char *list;
        lp_period_options options;
        uint64_t periods[2];
    } cases[] = {
        {"cycles,instructions", {1000, 0, 1e9}, {1000003, 1000033}},
        {"cycles,cache-misses", {1000, 0, 0}, {2500009, 10007}},
        {"cycles,cache-misses", {100, 0, 1e9}, {10000019, 100003}},
        {"cpu-clock,page-faults", {0, 0, 3e9}, {1000003, 101}},
        {"major-faults,page-faults", {1e6, 0, 0}, {1, 1}},
        {"r11,L1-dcache-load-misses", {1000, 0, 1e9}, {1000003, 50021}},
        {"cycles,instructions@1000003", {1000, 0, 1e9}, {1000033, 1000003}},
        {"cycles,instructions@64", {1000, 4096, 1e9}, {4096, 64}},
        {"perf::cycles:period=64,perf::branches:period=64@32", {1000, 0, 0}, {64, 32}},
        {"cycles,instructions", {1e-30, 0, 0}, {1000000000039, 1000000000061}},
    };
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, cases[i].list);
        REQUIRE(plan->events->len == 2 && lp_choose_periods(plan, &cases[i].options, NULL));
        CHECK_EQUAL(event_at(plan, 0)->period, cases[i].periods[0]);
        CHECK_EQUAL(event_at(plan, 1)->period, cases[i].periods[1]);
    }
}

static void any_rate_is_met_within_a_percent(void)
{
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (unsigned i = 0; i < 200; i++) {
        lp_period_options options = {.rate_hz = g_rand_double_range(random, 1, 20000),
                                     .clock_hz = g_rand_double_range(random, 1e9, 5e9)};
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "cycles,instructions,cpu-clock");
        REQUIRE(lp_choose_periods(plan, &options, NULL));
        double within = options.rate_hz / 100;
        CHECK_NEAR(options.clock_hz / event_at(plan, 0)->period, options.rate_hz, within);
        CHECK_NEAR(1e9 / event_at(plan, 2)->period, options.rate_hz, within);
        CHECK(event_at(plan, 0)->period != event_at(plan, 1)->period, "two events in step");
    }
}

static void a_timer_period_that_the_kernel_would_stretch_is_refused(void)
{
    static const struct {
        const char *list;
        lp_period_options options;
        gboolean accepted;
    } cases[] = {
        {"cpu-clock@10000", {1000, 0, 0}, TRUE},
        {"cpu-clock@9999", {1000, 0, 0}, FALSE},
        {"perf::task-clock", {1000, 50, 0}, FALSE},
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

TEST_MAIN(TEST(periods_are_the_next_free_primes), TEST(any_rate_is_met_within_a_percent),
          TEST(a_timer_period_that_the_kernel_would_stretch_is_refused))
