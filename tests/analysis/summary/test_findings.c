/* The rules on hardware events, from made-up samples. */
#include "analysis/summary/summary.h"
#include "tests/analysis/recordings.h"

enum { PERIOD = 100000 };

typedef struct {
    const char *rule; /* or NULL for none */
    const char *name, *column, *level;
    unsigned instructions; /* samples, beside 1,000 of cycles */
    unsigned samples;
    double mpki;
} example;

static const example examples[] = {
    {"tlb-pressure", "dtlb-load-walks", "dtlb_load_walks", NULL, 500, 200, 8},
    {NULL, "dtlb-load-walks", "dtlb_load_walks", NULL, 500, 200, 0.5},
    {NULL, "dtlb-load-walks", "dtlb_load_walks", NULL, 500, 10, 8},
    {"memory-bound", "cache-misses", "cache_misses", "L3", 300, 200, 40},
    {NULL, "cache-misses", "cache_misses", NULL, 300, 200, 40},
    {NULL, "cache-misses", "cache_misses", "L3", 2000, 200, 40},
    {NULL, "cache-misses", "cache_misses", "L3", 300, 200, 1},
    {"unpredictable-branches", "branch-misses", "branch_misses", NULL, 800, 200, 30},
    {NULL, "branch-misses", "branch_misses", NULL, 800, 200, 10.5}, /* within noise of the limit */
};

static void put_samples(lp_writer *writer, unsigned event, unsigned count, uint64_t weight)
{
    lp_sample sample = {
        .event = event, .module = OWN_MODULE, .offset = offset_of(0), .weight = weight};
    for (unsigned i = 0; i < count; i++)
        lp_writer_sample(writer, &sample);
    put_count(writer, event, count * weight, 1);
}

static void write_run(const example *e)
{
    remove(lp_test_scratch("run/0.lprec"));
    g_autoptr(lp_writer) writer = start_recording("run/0.lprec", "node1");
    lp_writer_put(writer, LP_EVENT,
                  &(lp_event_record){.id = EVENTS, .name = e->name, .column = e->column});
    lp_writer_put(
        writer, LP_ENCODING,
        &(lp_encoding_record){
            .event = EVENTS, .native = e->name, .modes = LP_MODE_USER, .level = e->level});
    put_samples(writer, CYCLES, 1000, PERIOD);
    put_samples(writer, INSTRUCTIONS, e->instructions, PERIOD);
    put_samples(writer, EVENTS, e->samples,
                (uint64_t)(e->mpki / 1000 * e->instructions * PERIOD / e->samples));
    end_part(writer, 2 * SECOND);
}

static void a_rule_needs_its_evidence(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        write_run(&examples[i]);
        g_autoptr(lp_profile) profile = lp_profile_open(lp_test_scratch("run"), NULL);
        REQUIRE(profile);
        g_autoptr(lp_summary) summary = lp_summarize(LP_WHOLE_RUN_OF(profile), NULL);
        REQUIRE(summary);
        const lp_finding *found = summary->findings->len ? summary->findings->pdata[0] : NULL;
        CHECK(g_strcmp0(found ? found->rule : NULL, examples[i].rule) == 0, "example %zu gave %s",
              i, found ? found->rule : "nothing");
        CHECK(!found || g_str_equal(found->function, "solve_x"), "example %zu is misplaced", i);
    }
}

TEST_MAIN(TEST(a_rule_needs_its_evidence))
