/* Merging and thinning make samples fewer, but must keep what their readings say together. */
#include "analysis/merge/readings.h"
#include "recording/loop_reading.h"
#include "recording/thin.h"
#include "tests/unit.h"

enum { SAMPLES = 5000, ADDRESSES = 2 };

typedef struct {
    double samples;
    double extents[2], extent_sums[2], greatest_extents[2]; /* by level */
    double advances[2], advance_sums[2], backward[2];
    double long_steps, short_steps;
} statistics;

static statistics statistics_of(const GArray *rows, uint64_t offset)
{
    statistics s = {0};

    for (unsigned i = 0; i < rows->len; i++) {
        const lp_repeated_sample *row = &g_array_index(rows, lp_repeated_sample, i);
        lp_loop_extent extent = lp_unpack_extent(row->sample.loop_extent);
        lp_loop_advance advance = lp_unpack_advance(row->sample.loop_advance);
        double count = (double)row->count;
        if (row->sample.offset != offset)
            continue;

        s.samples += count;
        s.long_steps += count * (row->sample.loop_step == lp_pack_step((lp_loop_step){0, 3, 8000}));
        s.short_steps += count * (row->sample.loop_step == lp_pack_step((lp_loop_step){0, 3, 8}));
        if (row->sample.loop_extent) {
            s.extents[extent.level] += count;
            s.extent_sums[extent.level] += count * (double)extent.iterations;
            s.greatest_extents[extent.level] =
                MAX(s.greatest_extents[extent.level], (double)extent.iterations);
        }
        if (row->sample.loop_advance) {
            s.advances[advance.level] += count;
            s.advance_sums[advance.level] += count * (double)advance.iterations;
            s.backward[advance.level] += count * advance.is_backward;
        }
    }
    return s;
}

/* The inner loop has large numbers, and the outer one small ones. */
static lp_sample made_up(GRand *random, uint64_t offset)
{
    unsigned level = g_rand_boolean(random);
    uint64_t count = g_rand_int_range(random, 0, level ? 6 : 1000000);
    lp_sample sample = {.offset = offset, .weight = 1};

    if (g_rand_int_range(random, 0, 10))
        sample.loop_extent = lp_pack_extent((lp_loop_extent){level, level, 1 + count});
    if (g_rand_int_range(random, 0, 10))
        sample.loop_advance = lp_pack_advance((lp_loop_advance){level, count % 5 == 1, count});
    if (count % 3)
        sample.loop_step = lp_pack_step((lp_loop_step){0, 3, count % 3 == 1 ? 8 : 8000});
    return sample;
}

static void pooling_keeps_counts_sums_and_the_greatest(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(lp_repeated_sample));
    for (unsigned i = 0; i < ADDRESSES * SAMPLES; i++) {
        lp_repeated_sample row = {made_up(random, i / SAMPLES), 1 + i % 2, i, i};
        g_array_append_val(rows, row);
    }

    g_autoptr(GArray) pooled = lp_pool_readings((lp_repeated_sample *)rows->data, rows->len);
    CHECK(pooled->len <= ADDRESSES * 20, "%u rows", pooled->len);

    for (uint64_t offset = 0; offset < ADDRESSES; offset++) {
        statistics wanted = statistics_of(rows, offset), got = statistics_of(pooled, offset);
        CHECK_EQUAL(got.samples, wanted.samples);
        CHECK_EQUAL(got.long_steps, wanted.long_steps);
        CHECK_EQUAL(got.short_steps, wanted.short_steps);

        for (unsigned level = 0; level < 2; level++) {
            double within = level ? 0 : 1.0 / 4096;
            CHECK_EQUAL(got.extents[level], wanted.extents[level]);
            CHECK_EQUAL(got.greatest_extents[level], wanted.greatest_extents[level]);
            CHECK_NEAR(got.extent_sums[level] / wanted.extent_sums[level], 1, within);
            CHECK_EQUAL(got.advances[level], wanted.advances[level]);
            CHECK_EQUAL(got.backward[level], wanted.backward[level]);
            CHECK_NEAR(got.advance_sums[level] / wanted.advance_sums[level], 1, within);
        }
    }
}

static void pooling_invents_no_step(void)
{
    lp_repeated_sample rows[100] = {0};
    for (uint64_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        rows[i].sample.loop_step = lp_pack_step((lp_loop_step){0, 3, 1000 * i});
        rows[i].count = 1;
    }

    g_autoptr(GArray) pooled = lp_pool_readings(rows, G_N_ELEMENTS(rows));
    CHECK_EQUAL(pooled->len, 9);
    for (unsigned i = 0; i < pooled->len; i++) {
        uint64_t field = g_array_index(pooled, lp_repeated_sample, i).sample.loop_step;
        CHECK_EQUAL(lp_unpack_step(field).stride_bytes % 1000, 0);
    }
}

/* A timer's samples stand for different times. The loop does one iteration in each unit. */
static void thinning_keeps_the_rate(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(lp_sample));
    for (unsigned i = 0; i < SAMPLES; i++) {
        lp_sample sample = {.time_us = i, .weight = i % 4 ? 1 : 8};
        sample.loop_advance = lp_pack_advance((lp_loop_advance){0, false, sample.weight});
        g_array_append_val(samples, sample);
    }
    lp_samples_thin(samples, 2, random);
    lp_samples_thin(samples, 2, random);

    double iterations = 0, time = 0;
    for (unsigned i = 0; i < samples->len; i++) {
        const lp_sample *sample = &g_array_index(samples, lp_sample, i);
        iterations += (double)lp_unpack_advance(sample->loop_advance).iterations;
        time += (double)sample->weight / (double)(1 + sample->merged);
    }
    CHECK(samples->len < SAMPLES / 3, "%u samples are left", samples->len);
    CHECK_NEAR(iterations / time, 1, 0.03);
}

TEST_MAIN(TEST(pooling_keeps_counts_sums_and_the_greatest), TEST(pooling_invents_no_step),
          TEST(thinning_keeps_the_rate))
