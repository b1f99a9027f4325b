/* When a missing verdict shows that a cause is absent. */
#include "analysis/diff/absence.h"
#include "tests/unit.h"

/* A function with so many of all samples, each of which stands for the same time. */
static lp_function_cost sampled(double own, double all)
{
    return (lp_function_cost){100 * own / all, all, all, own > 0};
}

static void absence_takes_evidence(void)
{
    const struct {
        const char *name;
        double own, all; /* samples, beside 900 of 1,000 where the cause is */
        gboolean has_as_much_evidence, is_absent;
    } cases[] = {
        {"faster", 200, 300, TRUE, TRUE},
        {"faster, but an older recording", 200, 300, FALSE, FALSE},
        {"as slow as before", 880, 980, TRUE, FALSE},
        {"slower", 2000, 2100, TRUE, FALSE},
        {"too short to judge", 18, 20, TRUE, FALSE},
        {"dwarfed by other code", 900, 100000, TRUE, FALSE},
        {"no longer runs", 0, 100, FALSE, TRUE},
        {"hardly any sample at all", 0, 5, TRUE, FALSE},
        {"no sample at all", 0, 0, TRUE, FALSE},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        lp_absence absence = {sampled(900, 1000), sampled(cases[i].own, cases[i].all), 90,
                              cases[i].has_as_much_evidence, FALSE};
        CHECK(lp_shows_absence(&absence) == cases[i].is_absent, "%s", cases[i].name);
    }
}

static void undecoded_code_shows_nothing(void)
{
    lp_absence absence = {sampled(900, 1000), sampled(200, 300), 90, TRUE, FALSE};
    absence.without.is_studied = FALSE;
    CHECK(!lp_shows_absence(&absence), "it counts as judged");
}

static void a_cure_brings_the_next_cause_to_light(void)
{
    lp_absence absence = {sampled(200, 300), sampled(900, 1000), 66, TRUE, TRUE};
    CHECK(lp_shows_earlier_absence(&absence), "it did not come");
    CHECK(!lp_shows_absence(&absence), "a worse cause only hides it");

    absence.is_replaced = FALSE;
    CHECK(!lp_shows_earlier_absence(&absence), "the base had no verdict, though it was slower");
}

TEST_MAIN(TEST(absence_takes_evidence), TEST(undecoded_code_shows_nothing),
          TEST(a_cure_brings_the_next_cause_to_light))
