#include "analysis/base/ratio.h"
#include "recording/thin.h"
#include "tests/analysis/recordings.h"

typedef struct {
    const char *name;
    unsigned samples; /* of cycles, in a run */
    double visit;     /* the mean stay in a function, in periods of cycles */
    double running;   /* the share of the time for which instructions have a counter */
    double thinning;  /* one sample in so many is kept */
    double most;      /* coverage */
} scenario;

static const double shares[FUNCTIONS] = {0.6, 0.25, 0.1, 0.05}, ipcs[FUNCTIONS] = {0.4, 2, 1, 3};
static const uint64_t periods[EVENTS] = {1000003, 700001};

/* The program goes from function to function at random, and a counter gives a sample each time
 * it passes a multiple of its period. Leaves what each function really did in `truth`. */
static void simulate(const scenario *s, GRand *random, double truth[FUNCTIONS][EVENTS])
{
    remove(lp_test_scratch("run/0.lprec"));
    g_autoptr(lp_writer) writer = start_recording("run/0.lprec", "node1");
    g_autoptr(GArray) samples = new_samples();
    uint64_t counted[EVENTS] = {0};
    while (counted[CYCLES] < s->samples * periods[CYCLES]) {
        unsigned at = 0;
        for (double draw = g_rand_double(random); at < FUNCTIONS - 1 && draw >= shares[at]; at++)
            draw -= shares[at];
        double cycles = g_rand_double(random) * 2 * s->visit * periods[CYCLES];
        double ipc = ipcs[at] * g_rand_double_range(random, 0.5, 1.5);
        const uint64_t done[EVENTS] = {cycles, cycles * ipc};
        for (unsigned event = 0; event < EVENTS; event++) {
            truth[at][event] += done[event];
            if (event == INSTRUCTIONS && g_rand_double(random) >= s->running)
                continue;
            uint64_t taken = counted[event] / periods[event];
            for (counted[event] += done[event]; taken < counted[event] / periods[event]; taken++)
                append_samples(&(lp_sample){.event = event,
                                            .time_us = counted[CYCLES] / 1000,
                                            .module = OWN_MODULE,
                                            .offset = offset_of(at),
                                            .weight = periods[event]},
                               1, samples);
        }
    }
    lp_samples_sort(samples);
    lp_samples_thin(samples, s->thinning, random);
    for (unsigned i = 0; i < samples->len; i++)
        lp_writer_sample(writer, SAMPLE(samples, i));
    put_count(writer, CYCLES, counted[CYCLES], 1);
    put_count(writer, INSTRUCTIONS, counted[INSTRUCTIONS], s->running);
    end_part(writer, 2 * SECOND);
}

static void the_interval_covers_the_true_ipc(void)
{
    enum { RUNS = 300 };
    const scenario scenarios[] = {
        {"short visits", 800, 0.05, 1, 1, 0.98},
        {"few samples", 150, 0.05, 1, 1, 0.98},
        {"multiplexed", 800, 0.05, 0.5, 1, 0.98},
        {"thinned", 1600, 0.1, 1, 4, 0.98},
        /* Here a fixed period is more exact than chance, which the samples cannot show. */
        {"long visits", 800, 5, 1, 1, 1},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (const scenario *s = scenarios; s < scenarios + G_N_ELEMENTS(scenarios); s++) {
        double stated = 0, covered = 0;
        for (unsigned run = 0; run < RUNS; run++) {
            double truth[FUNCTIONS][EVENTS] = {0};
            simulate(s, random, truth);
            g_autoptr(lp_table) table = ask("run", (lp_query){.by = "symbol"}, NULL);
            REQUIRE(table);
            for (unsigned at = 0; at < FUNCTIONS; at++) {
                int row = row_of(table, at);
                if (row < 0 || isnan(number_at(table, row, "ipc")))
                    continue;
                double ipc = truth[at][INSTRUCTIONS] / truth[at][CYCLES];
                stated++;
                covered += number_at(table, row, "ipc_low") <= ipc &&
                           ipc <= number_at(table, row, "ipc_high");
            }
        }
        printf("\n    %s: %.1f%% of %.0f intervals ", s->name, 100 * covered / stated, stated);
        CHECK(stated >= 1.9 * RUNS && covered >= 0.93 * stated && covered <= s->most * stated,
              "%s: %.0f of %.0f", s->name, covered, stated);
    }
}

static void too_few_samples_give_no_ipc(void)
{
    const unsigned counts[FUNCTIONS][EVENTS] = {{20, 20}, {19, 500}, {500, 19}, {500, 0}};
    g_autoptr(lp_writer) writer = start_recording("few/0.lprec", "node1");
    for (unsigned at = 0; at < FUNCTIONS; at++)
        for (unsigned event = 0; event < EVENTS; event++)
            for (unsigned i = 0; i < counts[at][event]; i++)
                lp_writer_sample(writer, &(lp_sample){.event = event,
                                                      .module = OWN_MODULE,
                                                      .offset = offset_of(at),
                                                      .weight = 1000 + 500 * event});
    end_part(writer, 2 * SECOND);
    g_autoptr(lp_table) table = ask("few", (lp_query){.by = "symbol"}, NULL);
    REQUIRE(table && table->rows->len == FUNCTIONS);
    CHECK_EQUAL(number_at(table, row_of(table, 0), "ipc"), 1.5);
    const char *columns[] = {"ipc", "ipc_low", "ipc_high"};
    for (unsigned at = 0; at < FUNCTIONS; at++) {
        int row = row_of(table, at);
        CHECK_EQUAL(number_at(table, row, "instructions"), 1500 * counts[at][INSTRUCTIONS]);
        CHECK(isnan(number_at(table, row, "cache_mpki")), "misses were not counted");
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            CHECK(!isnan(number_at(table, row, columns[i])) == (at == 0), "%s of %s", columns[i],
                  functions[at].name);
    }
}

static void add_sample(lp_tally *tally, double weight, double unscaled)
{
    lp_tally_join(tally, &(lp_tally){.samples = 1,
                                     .weight = weight,
                                     .squares = weight * weight,
                                     .unscaled = unscaled,
                                     .peak = weight});
}

static void no_misses_still_have_an_upper_bound(void)
{
    lp_estimate misses = {.usual_weight = 10}, instructions = {.usual_weight = 1000};
    for (unsigned i = 0; i < 100; i++)
        add_sample(&instructions.tally, 1000, 1000);
    lp_ratio ratio = lp_ratio_of(&misses, &instructions, 0);
    CHECK_EQUAL(ratio.value, 0);
    CHECK_EQUAL(ratio.low, 0);
    /* A Poisson count of 0 has a two-sided 95% limit of -ln 0.025, or 3.69 samples. */
    CHECK_NEAR(ratio.high * instructions.tally.weight / misses.usual_weight, 3.69, 0.2);
}

static void light_samples_do_not_vouch_for_heavy_ones(void)
{
    lp_estimate cycles = {.usual_weight = 250}, instructions = {.usual_weight = 250};
    for (unsigned i = 0; i < 100; i++) {
        add_sample(&cycles.tally, i < 3 ? 256 : 1, 1);
        add_sample(&instructions.tally, 1, 1);
    }
    CHECK(isnan(lp_ratio_of(&instructions, &cycles, LP_LEAST_SAMPLES).value), "no IPC");
    CHECK(lp_count_of(&instructions).high > 100 + 2 * 256, "room for heavy samples");
}

TEST_MAIN(TEST(light_samples_do_not_vouch_for_heavy_ones), TEST(the_interval_covers_the_true_ipc),
          TEST(too_few_samples_give_no_ipc), TEST(no_misses_still_have_an_upper_bound))
