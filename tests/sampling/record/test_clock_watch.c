/* Made-up measurements of a clock that runs at 3 GHz. */
#include "sampling/record/clock_watch.h"
#include "tests/unit.h"

static double estimate_ghz(const double *rates_ghz, size_t count)
{
    lp_clock_watch watch = {0};
    double rate_hz = 0;
    for (size_t i = 0; i < count; i++)
        rate_hz = lp_clock_watch_add(&watch, rates_ghz[i] * 1e9);
    return rate_hz / 1e9;
}

static void sleepy_failed_and_lucky_glances_do_not_count(void)
{
    static const double rates_ghz[LP_CLOCK_GLANCES] = {0.8, 3, 0, 1.2, 3.9, 3, 0.8, 2.1, 3, 0.8};

    CHECK_EQUAL(estimate_ghz(rates_ghz, 2), 3);
    CHECK_EQUAL(estimate_ghz(rates_ghz, LP_CLOCK_GLANCES), 3);
    CHECK_EQUAL(estimate_ghz(rates_ghz + 2, 1), 0);
}

TEST_MAIN(TEST(sleepy_failed_and_lucky_glances_do_not_count))
