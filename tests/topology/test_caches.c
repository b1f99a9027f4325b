#include "tests/unit.h"
#include "topology/caches.h"

static void a_simulable_cache_is_about_as_large(void)
{
    static const lp_cache cases[] = {{48 << 10, 12, 64},    {45 << 20, 20, 64},
                                     {28160 << 10, 11, 64}, {105 << 20, 15, 64},
                                     {10 << 20, 1000, 128}, {96 << 20, 1, 64}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        lp_cache fit = lp_cache_simulable(cases[i]);
        CHECK_EQUAL(__builtin_popcountll(fit.size_bytes / fit.ways / fit.line_bytes), 1);
        CHECK_NEAR((double)fit.size_bytes / (double)cases[i].size_bytes, 1,
                   cases[i].ways > 1 ? 0.04 : 0.34);
        CHECK_EQUAL(fit.line_bytes, cases[i].line_bytes);
    }
}

TEST_MAIN(TEST(a_simulable_cache_is_about_as_large))
