#include "counters/plan/metrics.h"
#include "counters/plan/schedule.h"
#include "tests/counters/machines.h"

SET_AT_START(LIBPFM_ENCODE_INACTIVE, "1")

static unsigned counters, questions;

/* Ice Lake's slots and top-down events have registers of their own, and slots must lead. */
static gboolean fits(const lp_plan *plan G_GNUC_UNUSED, const GPtrArray *events)
{
    gboolean led = g_str_equal(((lp_event *)events->pdata[0])->column, "pipeline_slots");
    unsigned used = events->len - led;
    questions++;
    for (unsigned i = 0; i < events->len; i++) {
        const lp_event *event = events->pdata[i];
        if (event->needs_slots && !led)
            return FALSE;
        used -= event->needs_slots;
    }
    return used <= counters;
}

static void all_open(lp_plan *plan G_GNUC_UNUSED, unsigned first G_GNUC_UNUSED)
{
}

typedef struct {
    const char *events, *metrics;
    size_t counters;
    const char *wanted; /* COLUMN:GROUP:PASS, with ' after a twin */
    unsigned passes;
} scenario;

static void check_schedule(const char *pmu, const scenario *s)
{
    g_autoptr(lp_machine) machine = plain_machine(pmu, 0);
    g_array_index(machine->kinds, lp_core_kind, 0).has_slots = TRUE;
    g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, s->events);
    REQUIRE(!s->metrics || lp_plan_add_metrics(plan, s->metrics, all_open, TRUE, NULL));
    counters = s->counters;
    CHECK_EQUAL(lp_schedule_with(plan, s->passes > 1, fits), s->passes);
    g_autoptr(GString) got = g_string_new(NULL);
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = event_at(plan, i);
        CHECK(lp_plan_find(plan, event->column) == event, "two events are %s", event->column);
        g_string_append_printf(got, "%s%s%s:%u:%u", i ? " " : "",
                               event->twin_of ? event->twin_of : event->column,
                               event->twin_of ? "'" : "", event->group, event->pass);
    }
    CHECK_TEXT(got->str, s->wanted);
}

static void what_a_formula_divides_is_counted_together(void)
{
    static const scenario scenarios[] = {
        {"r1,r2,r3", NULL, 2, "r1:0:0 r2:0:0 r3:0:0", 1},
        {"c=cycles,r1,i=instructions", NULL, 2, "c:1:0 r1:0:0 i:1:0", 1},
        {"r1", "x=r1/page_faults", 2, "r1:0:0 page_faults:0:0", 1},
        {"r1", "x=r1/r2,y=r3/r2", 3, "r1:1:0 r2:1:0 r3:1:0", 1},
        {"r1", "x=r1/r2,y=r3/r2", 2, "r1:1:0 r2:1:0 r3:2:0 r2':2:0", 1},
        {"r1", "x=r1/r2,y=r3/r2,z=r4/r2", 2, "r1:1:0 r2:1:0 r3:2:1 r4:3:2 r2':2:1 r2':3:2", 3},
        {"r1", "x=r1/r2,y=r1/r2/r3,z=r4/r5", 3, "r1:1:0 r2:1:0 r3:1:0 r4:2:0 r5:2:0", 1},
        {"r1", "x=r1+r2+r3", 2, "r1:0:0 r2:0:0 r3:0:1", 2},
        {"r1,r2,r3,r4,cpu-clock", "x=r2/r4", 2, "r1:0:0 r2:1:1 r3:0:0 r4:1:1 cpu_clock:0:0", 2},
        {"r1,r2", "x=r1/r2", 0, "r1:0:0 r2:0:1", 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++)
        check_schedule(NULL, &scenarios[i]);
}

static void slots_lead_the_top_down_events(void)
{
    static const scenario scenarios[] = {
        {"cpu-clock,topdown-retiring", NULL, 4,
         "cpu_clock:0:0 pipeline_slots:1:0 topdown_retiring:1:0", 1},
        {"cycles,instructions", "topdown", 2,
         "pipeline_slots:1:0 cycles:2:1 instructions:2:1 topdown_retiring:1:0 topdown_bad_spec:1:0 "
         "topdown_fe_bound:1:0 topdown_be_bound:1:0 dropped_slots:1:0 pipeline_clears:1:0",
         2},
        {"r1", "x=topdown_retiring/r1,y=topdown_retiring/r2", 1,
         "pipeline_slots:1:0 r1:1:0 topdown_retiring:1:0 r2:0:0", 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios) && has_x86_tables(); i++)
        check_schedule("icx", &scenarios[i]);
}

static void the_defaults_ask_the_kernel_at_most_once(void)
{
    questions = 0;
    check_schedule(
        NULL, &(scenario){"cpu-clock,page-faults", NULL, 4, "cpu_clock:0:0 page_faults:0:0", 1});
    CHECK_EQUAL(questions, 0);
    check_schedule(
        NULL, &(scenario){"cycles,instructions,cache-misses,branch-misses", NULL, 4,
                          "cycles:1:0 instructions:1:0 cache_misses:1:0 branch_misses:1:0", 1});
    CHECK_EQUAL(questions, 1);
}

TEST_MAIN(TEST(what_a_formula_divides_is_counted_together), TEST(slots_lead_the_top_down_events),
          TEST(the_defaults_ask_the_kernel_at_most_once))
