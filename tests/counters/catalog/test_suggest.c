/* Near names for misspelt events. libpfm4 and PAPI are told that this is a Skylake server. */
#include "counters/catalog/suggest.h"
#include "tests/counters/machines.h"

SET_AT_START(LIBPFM_FORCE_PMU, "skx")

static void the_nearest_three_are_offered(void)
{
    static const char *const known[] = {"cycles", "CYCLES", "cache-misses", "port0", "port1",
                                        "port2",  "port3",  "l1-hit",       "l2-hit"};
    static const char *const cases[][2] = {
        {"cylces", "; did you mean cycles?"},
        {"Cache.Misses", "; did you mean cache-misses?"},
        {"l3_hit", "; did you mean l1-hit or l2-hit?"},
        {"port", "; did you mean port0, port1 or port2?"},
        {"port33", "; did you mean port3?"},
        {"port1", ""},
        {"bandwidth", ""},
        {"", ""},
    };
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        g_ptr_array_add(names, (char *)known[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = lp_suggest(cases[i][0], names);
        CHECK_TEXT(text, cases[i][1]);
    }
}

static void every_kind_of_event_gets_near_names(void)
{
    static const char *const cases[][2] = {
        {"instrcutions", "did you mean instructions?"},
        {"x=brnch-misses:u@100", "did you mean branch-misses?"},
        {"PAPI_TOT_INSS", "did you mean PAPI_TOT_INS?"},
        {"mem_load_retired:l3_mis", "did you mean MEM_LOAD_RETIRED:L3_MISS?"},
        {"skx::MEM_LOAD_RETIRD:L3_MISS", "did you mean MEM_LOAD_RETIRED:L3_MISS?"},
        {"MEM_LOAD_RETIRED", "its masks are L1_HIT, "},
    };
    if (!has_x86_tables())
        return;
    g_autoptr(lp_machine) machine = plain_machine("skx", 3);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *message = refusal_of(machine, cases[i][0]);
        CHECK_CONTAINS(message, cases[i][1]);
    }
}

static void a_right_name_with_a_wrong_modifier_gets_none(void)
{
    static const char *const cases[] = {"UOPS_ISSUED:ANY:c=999", "PAPI_BR_CN:x=1", "cycles:h"};
    if (!has_x86_tables())
        return;
    g_autoptr(lp_machine) machine = plain_machine("skx", 3);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *message = refusal_of(machine, cases[i]);
        CHECK(message && g_str_has_prefix(message, "bad event") && !strstr(message, "did you mean"),
              "%s", message);
    }
}

TEST_MAIN(TEST(the_nearest_three_are_offered), TEST(every_kind_of_event_gets_near_names),
          TEST(a_right_name_with_a_wrong_modifier_gets_none))
