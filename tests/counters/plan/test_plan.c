/* Lists of events on a CPU that libpfm4 does not know: columns, generic events, raw codes. */
#include "tests/counters/machines.h"

#include <errno.h>

static void columns_follow_the_names(void)
{
    static const char *const cases[][2] = {
        {"cycles,cache-misses", "cycles cache_misses"},
        {" CYCLES , Branch_Misses ", "cycles branch_misses"},
        {"cycles:k@5000,page-faults:u", "cycles page_faults"},
        {"cycles:u,cycles:k,instructions:k", "cycles_u cycles_k instructions"},
        {"cycles,cycles:k", "cycles cycles_k"},
        {"Slow-Path=cycles,cycles", "Slow_Path cycles"},
        {"R1C0,r0x3C:u", "r1c0 r0x3c"},
        {"perf::task-clock,papi_tot_ins", "PERF_TASK_CLOCK PAPI_TOT_INS"},
    };
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, cases[i][0]);
        check_columns(plan, cases[i][1]);
    }
}

static void bad_lists_are_refused_with_the_cause(void)
{
    static const char *const cases[][2] = {
        {"", "name is missing"},
        {"cycles,", "name is missing"},
        {"cycles,,instructions", "name is missing"},
        {"cycles,CYCLES", "two events would have the column cycles"},
        {"cycles@5,cycles@7", "two events would have the column cycles"},
        {"a-b=cycles,a.b=instructions", "two events would have the column a_b"},
        {"cycles=instructions,cycles", "two events would have the column cycles"},
        {"cycles:c=1", "bad event 'cycles:c=1': a portable event takes only"},
        {"perf::cycles:freq=100", "use -F"},
        {"perf::cycles:excl=1", "leave out pinned and excl"},
        {"perf::cycles:u=0", "neither user nor kernel"},
        {"cycles,r", "unknown event 'r'"},
        {"r12g", "unknown event 'r12g'"},
        {"r12345678901234567", "unknown event"},
    };
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *message = refusal_of(machine, cases[i][0]);
        CHECK_CONTAINS(message, cases[i][1]);
    }
}

static void a_later_list_extends_the_plan_or_leaves_it_alone(void)
{
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "cycles");
    CHECK(!lp_plan_add(plan, "branches,cycles", FALSE, NULL), "cycles twice");
    REQUIRE(lp_plan_add(plan, "cycles:k", TRUE, NULL));
    check_columns(plan, "cycles cycles_k");
    CHECK(!event_at(plan, 0)->optional && event_at(plan, 1)->optional, "optional is per list");
    CHECK(lp_plan_find(plan, "cycles_k") == event_at(plan, 1), "found by column");
    CHECK(!lp_plan_find(plan, "branches"), "a refused list left an event");
}

static void the_number_of_events_is_limited(void)
{
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    g_autoptr(GString) list = g_string_new("r1");
    for (unsigned i = 2; i <= LP_MAX_EVENTS; i++)
        g_string_append_printf(list, ",r%x", i);
    g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, list->str);
    CHECK(!lp_plan_add(plan, "cycles", FALSE, NULL), "one more in a second list");
    CHECK_EQUAL(plan->events->len, LP_MAX_EVENTS);
    g_autofree char *message = refusal_of(machine, g_string_append(list, ",cycles")->str);
    CHECK_TEXT(message, "more than 64 events");
}

static void generic_events_and_raw_codes_need_no_table(void)
{
    static const struct {
        const char *name;
        uint32_t type;
        uint64_t config;
        const char *unit;
    } cases[] = {
        {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles"},
        {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, NULL},
        {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, NULL},
        {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, NULL},
        {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, NULL},
        {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "ns"},
        {"perf::TASK-CLOCK", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "ns"},
        {"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, NULL},
        {"L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000, NULL},
        {"r1c0", PERF_TYPE_RAW, 0x1c0, NULL},
        {"R0X1C0:k", PERF_TYPE_RAW, 0x1c0, NULL},
        {"r10000038f", PERF_TYPE_RAW, 0x10000038f, NULL},
    };
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        errno = ERANGE; /* left by an earlier call, it must not matter */
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, cases[i].name);
        REQUIRE(plan->events->len == 1);
        check_code(cases[i].name, best_encoding(plan, 0), cases[i].type, cases[i].config);
        CHECK_TEXT(best_encoding(plan, 0).level, NULL);
        CHECK_TEXT(event_at(plan, 0)->unit, cases[i].unit);
    }
}

static void modifiers_override_the_kernel_option(void)
{
    static const struct {
        const char *name;
        gboolean option, user, kernel;
    } cases[] = {
        {"cycles", 0, 1, 0},   {"cycles", 1, 1, 1},    {"cycles:u", 1, 1, 0},
        {"cycles:k", 0, 0, 1}, {"cycles:uk", 0, 1, 1}, {"r11", 0, 1, 0},
        {"r11", 1, 1, 1},      {"r11:k", 1, 0, 1},     {"perf::cycles:k=1", 0, 0, 1},
    };
    g_autoptr(lp_machine) machine = plain_machine(NULL, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_plan) plan = lp_plan_new(machine, TRUE, cases[i].option);
        REQUIRE(lp_plan_add(plan, cases[i].name, FALSE, NULL));
        lp_encoding got = best_encoding(plan, 0);
        CHECK(got.user == cases[i].user && got.kernel == cases[i].kernel, "case %zu", i);
    }
}

static void precision_is_bounded_by_the_driver(void)
{
    static const struct {
        const char *name;
        gboolean sampling;
        unsigned offered, wanted;
    } cases[] = {
        {"cycles", SAMPLING, 3, 2},     {"cycles", SAMPLING, 1, 1},
        {"cycles:p", SAMPLING, 3, 1},   {"cycles:ppp", SAMPLING, 3, 3},
        {"cycles:ppp", SAMPLING, 0, 0}, {"cycles:pp", COUNTING, 3, 0},
        {"r1c0:pp", SAMPLING, 3, 2},    {"cpu-clock:pp", SAMPLING, 3, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_machine) machine = plain_machine(NULL, cases[i].offered);
        g_autoptr(lp_plan) plan = plan_of(machine, cases[i].sampling, cases[i].name);
        CHECK(best_encoding(plan, 0).precise == cases[i].wanted, "case %zu", i);
    }
}

TEST_MAIN(TEST(columns_follow_the_names), TEST(bad_lists_are_refused_with_the_cause),
          TEST(a_later_list_extends_the_plan_or_leaves_it_alone),
          TEST(the_number_of_events_is_limited), TEST(generic_events_and_raw_codes_need_no_table),
          TEST(modifiers_override_the_kernel_option), TEST(precision_is_bounded_by_the_driver))
