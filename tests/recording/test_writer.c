#include "recording/thin.h"
#include "tests/recording/parts.h"

#include <math.h>
#include <signal.h>
#include <sys/resource.h>

enum { EVENTS = 2 };

/* A second of samples that compress badly. Adds them to `sums`, as sum_of would. */
static void add_second(lp_writer *writer, GRand *random, uint64_t second, unsigned count,
                       unsigned threads, lp_sample sums[EVENTS])
{
    for (unsigned i = 0; i < count; i++) {
        lp_sample sample = {.event = g_rand_int_range(random, 0, 10) == 0,
                            .thread = g_rand_int_range(random, 0, threads),
                            .time_us = second * 1000000 + g_rand_int_range(random, 0, 1000000),
                            .offset = g_rand_int(random),
                            .weight = g_rand_int_range(random, 1, 100000)};
        lp_writer_sample(writer, &sample);
        sums[sample.event].weight += sample.weight;
        sums[sample.event].merged++;
    }
}

/* A thread for each CPU, and about ten bytes of description that do not compress. */
static void describe_node(lp_writer *writer, GRand *random, unsigned cpus)
{
    for (unsigned i = 0; i < cpus; i++) {
        lp_writer_put(writer, LP_THREAD, &(lp_thread_record){.id = i, .tid = i * 7919});
        lp_writer_put(writer, LP_CPU,
                      &(lp_cpu_record){i, g_rand_int(random), g_rand_int(random), 0, 0, 0});
    }
}

static void check_whole(const lp_part *part, const GArray *samples, const lp_sample sums[EVENTS])
{
    CHECK(part->end && !part->damaged_bytes && !part->missing_chunks, "it is not whole");
    for (unsigned event = 0; event < EVENTS; event++) {
        CHECK_EQUAL(sum_of(samples, event).weight, sums[event].weight);
        CHECK_EQUAL(sum_of(samples, event).merged, sums[event].merged);
    }
}

static void the_size_limit_holds_and_no_weight_is_lost(void)
{
    const struct {
        uint64_t max_bytes;
        unsigned seconds, per_second, threads;
        gboolean thinned;
    } runs[] = {
        {LP_DEFAULT_MAX_BYTES, 20, 1000, 4, FALSE}, {LP_LEAST_MAX_BYTES, 100, 1000, 4, TRUE},
        {LP_LEAST_MAX_BYTES, 3000, 20, 1, TRUE},    {LP_LEAST_MAX_BYTES, 8, 16000, 4, TRUE},
        {LP_LEAST_MAX_BYTES, 100, 1000, 500, TRUE}, {256 << 10, 300, 500, 256, TRUE},
    };
    const char *path = lp_test_scratch("limited");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        lp_sample sums[EVENTS] = {0};
        g_autoptr(lp_writer) writer = start_part(path, "node1", runs[i].max_bytes);
        describe_node(writer, random, runs[i].threads);
        for (unsigned second = 0; second < runs[i].seconds; second++) {
            CHECK(lp_writer_flush(writer, second * SECOND, NULL), "cannot flush");
            add_second(writer, random, second, runs[i].per_second, runs[i].threads, sums);
        }
        end_part(writer, runs[i].seconds * SECOND);

        g_autoptr(lp_part) part = lp_part_open(path, NULL);
        REQUIRE(part);
        g_autoptr(GArray) samples = samples_of(part);
        CHECK(part->size_bytes <= runs[i].max_bytes, "run %zu takes %.0f bytes", i,
              (double)part->size_bytes);
        check_whole(part, samples, sums);
        CHECK_EQUAL(samples->len < sums[0].merged + sums[1].merged, runs[i].thinned);

        /* Each quarter of the run keeps its quarter of the weight, within four deviations. */
        double total = sums[0].weight + sums[1].weight, quarters[4] = {0}, squares = 0;
        for (unsigned j = 0; j < samples->len; j++) {
            double share = SAMPLE(samples, j)->weight / total;
            quarters[SAMPLE(samples, j)->time_us * 4 / 1000000 / runs[i].seconds] += share;
            squares += share * share;
        }
        CHECK(1 / squares > 120, "run %zu is worth only %.0f samples", i, 1 / squares);
        for (unsigned j = 0; j < 4; j++)
            CHECK_NEAR(quarters[j], 0.25, 4 * sqrt(0.25 * 0.75 * squares));
    }
}

/* Taking every fourth sample, or drawing without regard to weight, would miss the 1 in 10. */
static void thinning_favours_no_place(void)
{
    enum { COUNT = 40000, PLACES = 4 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (unsigned factor = 2; factor <= 32; factor *= 2) {
        g_autoptr(GArray) samples = new_samples();
        for (unsigned i = 0; i < COUNT; i++)
            append_samples(&(lp_sample){.offset = i % PLACES, .weight = 1 + i % PLACES}, 1,
                           samples);
        lp_samples_thin(samples, factor, random);
        CHECK_NEAR(samples->len * factor, COUNT, 0.3 * COUNT);
        double shares[PLACES] = {0};
        for (unsigned i = 0; i < samples->len; i++)
            shares[SAMPLE(samples, i)->offset] += SAMPLE(samples, i)->weight / (2.5 * COUNT);
        for (unsigned place = 0; place < PLACES; place++)
            CHECK_NEAR(shares[place], (1 + place) / 10.0, 4 * sqrt(0.25 / samples->len));
    }
}

static gboolean flush_within(lp_writer *writer, uint64_t now_ns, rlim_t bytes, GError **error)
{
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIN(bytes, usual.rlim_cur), usual.rlim_max});
    gboolean written = lp_writer_flush(writer, now_ns, error);
    setrlimit(RLIMIT_FSIZE, &usual);
    return written;
}

static void a_disk_that_is_full_for_a_while_leaves_no_gap(void)
{
    const char *path = lp_test_scratch("full");
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(lp_writer) writer = start_part(path, "node1", LP_DEFAULT_MAX_BYTES);
    lp_sample sums[EVENTS] = {0};
    add_second(writer, random, 0, 100, 4, sums);
    REQUIRE(lp_writer_flush(writer, SECOND, NULL));
    for (unsigned second = 1; second <= 10; second++) {
        add_second(writer, random, second, 10000, 4, sums);
        g_autoptr(GError) error = NULL;
        CHECK(!flush_within(writer, (second + 1) * SECOND, 20000, &error), "it fits");
        CHECK_CONTAINS(MESSAGE(error), "cannot write the recording: File too large");
    }
    g_autoptr(lp_part) meanwhile = lp_part_open(path, NULL);
    REQUIRE(meanwhile);
    g_autoptr(GArray) early = samples_of(meanwhile);
    CHECK_EQUAL(early->len, 100);

    end_part(writer, 12 * SECOND);
    g_autoptr(lp_part) part = lp_part_open(path, NULL);
    REQUIRE(part);
    g_autoptr(GArray) samples = samples_of(part);
    check_whole(part, samples, sums);
    CHECK(samples->len < 50000, "%u samples waited in memory", samples->len);
}

static void a_disk_that_stays_full_is_an_error(void)
{
    g_autoptr(lp_writer) writer = lp_writer_open(open("/dev/full", O_WRONLY), LP_DEFAULT_MAX_BYTES);
    g_autoptr(GError) error = NULL;
    CHECK(!lp_writer_finish(writer, SECOND, &error), "it succeeds");
    CHECK_CONTAINS(MESSAGE(error), "No space left on device");
}

TEST_MAIN(TEST(the_size_limit_holds_and_no_weight_is_lost), TEST(thinning_favours_no_place),
          TEST(a_disk_that_is_full_for_a_while_leaves_no_gap),
          TEST(a_disk_that_stays_full_is_an_error))
