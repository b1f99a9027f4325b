#include "analysis/statistics.h"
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

TEST_MAIN(TEST(bounds_are_those_of_the_tables), TEST(margin_survives_large_counts))
