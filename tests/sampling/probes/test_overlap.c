#include "sampling/probes/overlap.h"
#include "tests/unit.h"

static void threads_in_turn_add_up_and_threads_side_by_side_do_not(void)
{
    static const lp_stint given[] = {
        {2, 0, 9, 4}, {1, 50, 60, 10}, {1, 0, 20, 7}, {1, 5, 30, 9}, {2, 1, 8, 5}, {1, 55, 58, 3},
    };
    g_autoptr(GArray) stints = g_array_new(FALSE, FALSE, sizeof(lp_stint));
    lp_stints_combine(g_array_append_vals(stints, given, G_N_ELEMENTS(given)));
    REQUIRE(stints->len == 2);
    CHECK_EQUAL(g_array_index(stints, lp_stint, 0).elapsed_ns, 9 + 10);
    CHECK_EQUAL(g_array_index(stints, lp_stint, 1).elapsed_ns, 5);
}

TEST_MAIN(TEST(threads_in_turn_add_up_and_threads_side_by_side_do_not))
