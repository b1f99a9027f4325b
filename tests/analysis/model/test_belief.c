/* Which made-up counts and samples give figures, and which give empty cells. */
#include "analysis/query/columns.h"
#include "tests/analysis/recordings.h"

enum { PERIOD = 1000, SUSPECT = EVENTS, WITNESS, CYCLE_SAMPLES = 100 };

typedef struct {
    const char *name, *native; /* of the suspect */
    uint64_t count, samples, traits;
    uint64_t lost, throttled_ns, threads;
    const char *witness, *witness_native; /* another event, which counts unless it `is_idle` */
    gboolean is_idle;
    const char *share; /* the formula of a metric */
} made_up_run;

static void put_event(lp_writer *writer, unsigned id, const char *name, const char *native,
                      uint64_t traits)
{
    lp_writer_put(writer, LP_EVENT,
                  &(lp_event_record){.id = id,
                                     .name = name,
                                     .column = id == SUSPECT ? "suspect" : "witness",
                                     .period = PERIOD,
                                     .traits = traits});
    lp_writer_put(writer, LP_ENCODING,
                  &(lp_encoding_record){.event = id, .native = native, .type = 4});
}

static void put_samples(lp_writer *writer, unsigned event, uint64_t count)
{
    lp_sample sample = {
        .event = event, .module = OWN_MODULE, .offset = offset_of(0), .weight = PERIOD};

    for (uint64_t i = 0; i < count; i++)
        lp_writer_sample(writer, &sample);
}

static lp_table *table_of(made_up_run run)
{
    remove(lp_test_scratch("run/0.lprec"));
    g_autoptr(lp_writer) writer = start_recording("run/0.lprec", "node1");
    put_samples(writer, CYCLES, CYCLE_SAMPLES);
    put_count(writer, CYCLES, (uint64_t)CYCLE_SAMPLES * PERIOD, 1);

    put_event(writer, SUSPECT, run.name ? run.name : "r1", run.native, run.traits);
    put_samples(writer, SUSPECT, run.samples);
    lp_writer_put(writer, LP_COUNT,
                  &(lp_count_record){SUSPECT, 0, run.count, SECOND, SECOND, run.throttled_ns,
                                     run.lost, run.count - run.samples * PERIOD, run.threads});
    if (run.witness) {
        put_event(writer, WITNESS, run.witness, run.witness_native, 0);
        put_count(writer, WITNESS, !run.is_idle, 1);
    }
    if (run.share)
        lp_writer_put(
            writer, LP_METRIC,
            &(lp_metric_record){.column = "share", .formula = run.share, .is_share = TRUE});
    end_part(writer, 2 * SECOND);

    return ask("run", (lp_query){.by = "symbol"}, NULL);
}

/* `cause` is NULL if there should be a figure. */
static void check_cell(made_up_run run, const char *cause)
{
    g_autoptr(lp_table) table = table_of(run);
    REQUIRE(table);
    double value = number_at(table, 0, "suspect");
    if (!cause) {
        CHECK(value == (double)(run.samples * PERIOD), "%s of %g has %g", run.name,
              (double)run.count, value);
        return;
    }

    CHECK(isnan(value), "%s of %g has %g", run.name, (double)run.count, value);

    /* Whether the event has a total decides the note's kind. Either way a terminal shows it. */
    const lp_note *note = lp_notes_find(table->notes, LP_ON_TABLE);
    if (!note)
        note = lp_notes_find(table->notes, LP_ON_EVENTS);
    REQUIRE(note);
    CHECK_CONTAINS(note->sentence, cause);
    CHECK_EQUAL(note->severity, LP_CAUTION);
}

static void samples_far_short_of_the_count_give_empty_cells(void)
{
    check_cell((made_up_run){.count = 500000}, "r1 not sampled: the counter gave far fewer");
    check_cell((made_up_run){.count = 500000, .samples = 50}, "far fewer samples");
    check_cell((made_up_run){.count = 500000, .throttled_ns = 1}, "far fewer samples");
    check_cell((made_up_run){.count = 500000, .lost = 500}, "all its samples were lost");
    check_cell((made_up_run){.count = 500000, .threads = 900}, "no thread lived long enough");
}

static void a_shortfall_with_a_cause_keeps_its_samples(void)
{
    check_cell((made_up_run){.count = 500000, .samples = 498}, NULL);
    check_cell((made_up_run){.count = 5000}, NULL); /* a rare event, or a short run */
    check_cell((made_up_run){.count = 500000, .samples = 50, .lost = 450}, NULL);
    check_cell((made_up_run){.count = 500000, .samples = 50, .throttled_ns = 1}, NULL);
    check_cell((made_up_run){.count = 500000, .samples = 50, .threads = 900}, NULL);
}

static void a_zero_is_believed_of_a_counter_that_is_known_to_work(void)
{
    check_cell((made_up_run){"fp-ops", .traits = LP_PROVEN}, NULL);
    check_cell((made_up_run){"fp-sve-ops", "r80c0", .witness = "fp-fixed-ops"}, NULL);
    check_cell((made_up_run){"topdown-bad-spec", "r8100", .witness = "topdown-retiring"}, NULL);
    check_cell((made_up_run){"sibling-slots", .witness = "frontend-slots"}, NULL);
    check_cell((made_up_run){"A:B", "A:B", .witness = "A:C", .witness_native = "A:C"}, NULL);
}

static void a_counter_that_may_only_pretend_gives_empty_cells(void)
{
    const char *cause = "only pretends";

    check_cell((made_up_run){.name = "fp-ops"}, cause);
    check_cell((made_up_run){"fp-sve-ops", .witness = "fp-fixed-ops", .is_idle = TRUE}, cause);
    check_cell((made_up_run){"topdown-bad-spec", .witness = "pipeline-slots"}, cause);

    /* No program runs without a miss, and hypervisors do filter single masks. */
    check_cell((made_up_run){"cache-misses", "LOAD:L3_MISS", .witness = "l2-misses",
                             .witness_native = "LOAD:L2_MISS"},
               cause);
}

static void a_share_and_its_interval_stay_between_0_and_1(void)
{
    made_up_run run = {.count = 104000, .samples = 104, .share = "1 - suspect / cycles"};
    g_autoptr(lp_table) below = table_of(run);
    REQUIRE(below);
    CHECK_EQUAL(number_at(below, 0, "share"), 0);
    CHECK_EQUAL(number_at(below, 0, "share_low"), 0);

    run.share = "suspect / cycles";
    g_autoptr(lp_table) above = table_of(run);
    REQUIRE(above);
    CHECK_EQUAL(number_at(above, 0, "share_high"), 1);

    g_autoptr(lp_profile) profile = lp_profile_open(lp_test_scratch("run"), NULL);
    CHECK_EQUAL(lp_metric_overall(profile, profile->metrics->pdata[0]), 1);
}

TEST_MAIN(TEST(samples_far_short_of_the_count_give_empty_cells),
          TEST(a_shortfall_with_a_cause_keeps_its_samples),
          TEST(a_zero_is_believed_of_a_counter_that_is_known_to_work),
          TEST(a_counter_that_may_only_pretend_gives_empty_cells),
          TEST(a_share_and_its_interval_stay_between_0_and_1))
