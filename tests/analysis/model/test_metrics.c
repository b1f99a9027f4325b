/* Metrics per function, from made-up samples. */
#include "analysis/query/columns.h"
#include "tests/analysis/recordings.h"

enum { PERIOD = 1000, CALLS = EVENTS };

static const char *const metrics[][2] = {
    {"cpi", "cycles / instructions"},
    {"excess", "instructions - cycles"},
    {"per_call", "cycles / calls"},
    {"of_both", "instructions / (cycles + instructions)"},
};

static void write_run(unsigned samples[FUNCTIONS][EVENTS])
{
    remove(lp_test_scratch("run/0.lprec"));
    g_autoptr(lp_writer) writer = start_recording("run/0.lprec", "node1");
    lp_writer_put(writer, LP_EVENT,
                  &(lp_event_record){.id = CALLS, .column = "calls", .source = LP_EXACT});
    for (unsigned i = 0; i < G_N_ELEMENTS(metrics); i++)
        lp_writer_put(
            writer, LP_METRIC,
            &(lp_metric_record){i, metrics[i][0], metrics[i][1], NULL, 3, 0, NULL, FALSE});
    for (unsigned event = 0; event <= CALLS; event++) {
        uint64_t total = 0;
        for (unsigned at = 0; at < FUNCTIONS; at++)
            for (unsigned i = 0; i < (event == CALLS ? 1 : samples[at][event]);
                 i++, total += PERIOD)
                lp_writer_sample(writer, &(lp_sample){.event = event,
                                                      .module = OWN_MODULE,
                                                      .offset = offset_of(at),
                                                      .weight = PERIOD});
        put_count(writer, event, total, 1);
    }
    end_part(writer, 2 * SECOND);
}

static void a_divisor_needs_enough_samples(void)
{
    write_run((unsigned[FUNCTIONS][EVENTS]){{100, 400}, {100, 19}, {0, 50}, {800, 531}});
    g_autoptr(lp_table) table = ask("run", (lp_query){.by = "symbol"}, NULL);
    REQUIRE(table);
    CHECK_NEAR(number_at(table, row_of(table, 0), "cpi"), 0.25, 1e-9);
    CHECK(isnan(number_at(table, row_of(table, 1), "cpi")), "19 samples gave a ratio");
    CHECK(isnan(number_at(table, row_of(table, 1), "cpi_high")), "19 samples gave an interval");
    CHECK_NEAR(number_at(table, row_of(table, 1), "of_both"), 19.0 / 119, 1e-9);
    CHECK_EQUAL(number_at(table, row_of(table, 1), "excess"), -81000);
    CHECK_EQUAL(number_at(table, row_of(table, 1), "per_call"), 100);
    /* No sample is no proof of none: the bound is 1.96^2 periods. */
    CHECK_EQUAL(number_at(table, row_of(table, 2), "per_call_low"), 0);
    CHECK_NEAR(number_at(table, row_of(table, 2), "per_call_high"), 3.84, 0.01);

    CHECK_EQUAL(lp_table_find(table, "calls_samples"), -1);
    CHECK_EQUAL(number_at(table, 0, "calls"), PERIOD);
    const char *notes = lp_notes_find(table->notes, LP_ON_SAMPLE_COUNT)->sentence;
    CHECK_CONTAINS(notes, " 1,000 samples");
    g_autoptr(lp_profile) profile = lp_profile_open(lp_test_scratch("run"), NULL);
    CHECK_EQUAL(lp_metric_overall(profile, profile->metrics->pdata[0]), 1);
}

static void the_interval_covers_the_true_value(void)
{
    enum { RUNS = 300, SAMPLES = 600 };
    /* In twentieths of each event. */
    static const unsigned shares[EVENTS][FUNCTIONS] = {{12, 5, 2, 1}, {3, 4, 8, 5}};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    double covered[2] = {0}, rows[2] = {0};
    for (unsigned run = 0; run < RUNS; run++) {
        unsigned samples[FUNCTIONS][EVENTS] = {0};
        for (unsigned i = 0; i < EVENTS * SAMPLES; i++) {
            unsigned at = 0, event = i % EVENTS;
            for (unsigned draw = g_rand_int_range(random, 0, 20); draw >= shares[event][at]; at++)
                draw -= shares[event][at];
            samples[at][event]++;
        }
        write_run(samples);
        g_autoptr(lp_table) table = ask("run", (lp_query){.by = "symbol"}, NULL);
        REQUIRE(table);
        for (unsigned at = 0; at < FUNCTIONS; at++) {
            double cycles = shares[CYCLES][at], instructions = shares[INSTRUCTIONS][at];
            const double truth[] = {cycles / instructions,
                                    (instructions - cycles) / 20 * SAMPLES * PERIOD};
            for (unsigned m = 0; m < 2; m++) {
                int column = lp_table_find(table, metrics[m][0]);
                const lp_cell *cell = (lp_cell *)table->rows->pdata[row_of(table, at)] + column;
                covered[m] += cell[1].number <= truth[m] && truth[m] <= cell[2].number;
                rows[m]++;
            }
        }
    }
    for (unsigned m = 0; m < 2; m++)
        CHECK_NEAR(covered[m] / rows[m], 0.95, 0.025);
}

TEST_MAIN(TEST(a_divisor_needs_enough_samples), TEST(the_interval_covers_the_true_value))
