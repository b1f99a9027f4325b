/* Made-up states of a nest of loops go in; a sample's three fields come out. */
#include "recording/loop_reading.h"
#include "sampling/loops/reduction.h"
#include "tests/unit.h"

enum { PERIOD_NS = 1000000, DRAWS = 4000 };

static const lp_loop loops[] = {
    {.start = 0x30, .depth = 3}, {.start = 0x20, .depth = 2}, {.start = 0x10, .depth = 1}};

/* Two instructions of a cold part come before the entry. */
static lp_instruction instructions[] = {{.address = 1}, {.address = 2}, {.address = 0x10}};
static const lp_routine routine = {.instructions = instructions, .count = 3, .entry = 0x10};

typedef struct {
    lp_loop_habits *habits;
    lp_loop_trail trail;
    GRand *random;
    uint64_t time_ns;
} thread;

static thread begin(void)
{
    return (thread){.habits = lp_loop_habits_new(&routine), .random = g_rand_new_with_seed(7)};
}

static void end(thread *t)
{
    lp_loop_habits_free(t->habits);
    g_rand_free(t->random);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(thread, end)

static lp_sample take(thread *t, lp_nest_state nest)
{
    lp_sample sample = {.module = 1};
    for (unsigned level = 0; level < nest.level_count; level++)
        if (!nest.levels[level].loop)
            nest.levels[level].loop = &loops[level];

    lp_reduce_nest(&nest, t->time_ns += PERIOD_NS, t->habits, &t->trail, t->random, &sample);
    return sample;
}

static lp_nest_state one_loop(lp_loop_state state)
{
    return (lp_nest_state){.level_count = 1, .levels = {state}};
}

static void rounding_keeps_sums(void)
{
    double drift = 0;
    for (uint64_t count = 0; count < 1 << 14; count++) {
        double error = (double)lp_round_to_bits(count, LP_ROUGH_BITS) - (double)count;
        REQUIRE(ABS(error) <= (double)count / 128);
        drift += error;
    }
    CHECK_EQUAL(drift, 0);
}

static void extents_are_whole_where_that_is_known(void)
{
    static const struct {
        uint64_t trips, left, wanted;
        bool is_whole;
    } cases[] = {
        {4095, 17, 4095, true},
        {1000001, 17, 999936, true},
        {0, 127, 127, false},
        {0, 1001, 1000, false},
        {0, 0, 0, false},
        {0x7ffc12345678, 5, 0, false}, /* an address */
        {0, 0x7ffc12345678, 0, false},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(thread) t = begin();
        lp_loop_state state = {.trips = cases[i].trips, .left = cases[i].left};
        lp_loop_extent got = lp_unpack_extent(take(&t, one_loop(state)).loop_extent);

        CHECK(got.iterations == cases[i].wanted && got.is_whole == cases[i].is_whole,
              "case %zu gives %" G_GUINT64_FORMAT, i, got.iterations);
    }
}

static void innermost_loop_gets_half_of_the_extents_unless_they_repeat(void)
{
    for (unsigned varies = 0; varies < 2; varies++) {
        g_auto(thread) t = begin();
        unsigned counts[LP_GAUGE_LEVELS] = {0};

        for (unsigned i = 0; i < DRAWS; i++) {
            lp_nest_state nest = {.level_count = 3,
                                  .levels = {{.trips = 9 + i * varies}, {.left = 5}, {.left = 6}}};
            counts[lp_unpack_extent(take(&t, nest).loop_extent).level]++;
        }
        CHECK_NEAR(counts[0], varies ? DRAWS / 2 : DRAWS / 5, 130);
        CHECK_NEAR(counts[1], counts[2], 230);
    }
}

static void advances_count_whole_steps_forward(void)
{
    enum { NONE = -2, BACKWARD = -1 };
    static const struct {
        int64_t from, step_before, to, step;
        uint64_t counter;
        int64_t wanted;
    } cases[] = {
        {0x7ffc00000000, 8, 0x7ffc00000320, 8, 1, 100},
        {1000, -4, 600, -4, 1, 100},
        {5, 1, 5, 1, 1, 0},
        {0, 1, 1001, 1, 1, 1000},
        {800, 8, 0, 8, 1, BACKWARD},
        {0, 8, 804, 8, 1, BACKWARD},
        {0, 8, 800, 16, 1, BACKWARD},
        {0, 1, 9 * PERIOD_NS, 1, 1, BACKWARD},
        {0, -1, INT64_MIN, -1, 1, BACKWARD},
        {0, 8, 800, 8, 2, NONE},
        {0, 8, 800, 8, 0, NONE},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(thread) t = begin();
        lp_loop_state before = {
            .counter = 1, .position = cases[i].from, .step = cases[i].step_before};
        lp_loop_state after = {
            .counter = cases[i].counter, .position = cases[i].to, .step = cases[i].step};
        CHECK_EQUAL(take(&t, one_loop(before)).loop_advance, 0);

        uint64_t field = take(&t, one_loop(after)).loop_advance;
        lp_loop_advance advance = lp_unpack_advance(field);
        int64_t got = advance.is_backward ? BACKWARD : (int64_t)advance.iterations;
        CHECK((field ? got : NONE) == cases[i].wanted, "case %zu gives %d", i, (int)got);
    }
}

static void outer_loop_advances_from_one_inner_loop_to_another(void)
{
    static const lp_loop sibling = {.start = 0x40, .depth = 3};
    g_auto(thread) t = begin();

    take(&t, (lp_nest_state){.level_count = 2,
                             .levels = {{&sibling, .counter = 1, .position = 0, .step = 1},
                                        {.counter = 2, .position = 10, .step = 1}}});
    lp_sample sample =
        take(&t, (lp_nest_state){.level_count = 2,
                                 .levels = {{.counter = 1, .position = 50, .step = 1},
                                            {.counter = 2, .position = 13, .step = 1}}});
    CHECK_EQUAL(sample.loop_advance, lp_pack_advance((lp_loop_advance){1, false, 3}));
}

/* Each period is 100 sweeps and one iteration, so the inner counter alone seems to creep forward.
 */
static void sweeps_in_step_with_the_samples_show_no_rate(void)
{
    g_auto(thread) t = begin();
    unsigned inner = 0, outer = 0;

    for (int64_t i = 0; i < DRAWS; i++) {
        lp_nest_state nest = {.level_count = 2,
                              .levels = {{.counter = 1, .position = i, .step = 1},
                                         {.counter = 2, .position = 100 * i, .step = 1}}};
        uint64_t field = take(&t, nest).loop_advance;
        inner += field == lp_pack_advance((lp_loop_advance){0, true, 0});
        outer += field == lp_pack_advance((lp_loop_advance){1, false, 100});
    }
    CHECK_EQUAL(inner + outer, DRAWS - 1);
    CHECK_NEAR(inner, DRAWS / 9.0, 100);
}

/* Taking the two levels in turns would meet either all of the backward readings or none. */
static void share_of_backward_readings_is_true(void)
{
    g_auto(thread) t = begin();
    double readings = 0, backward = 0;

    for (int64_t i = 0; i < DRAWS; i++) {
        lp_nest_state nest = {.level_count = 2,
                              .levels = {{.counter = 1, .position = i % 4, .step = 1},
                                         {.counter = 2, .position = i / 4, .step = 1}}};
        uint64_t field = take(&t, nest).loop_advance;
        if (field && lp_unpack_advance(field).level == 0) {
            readings++;
            backward += lp_unpack_advance(field).is_backward;
        }
    }
    CHECK_NEAR(backward / readings, 0.25, 0.04);
}

static void steps_take_turns_and_count_from_the_entry(void)
{
    g_auto(thread) t = begin();
    lp_nest_state nest = {.level_count = 2,
                          .step_count = 3,
                          .steps = {{7, 0, -8000}, {0, 1, 24}, {9, 0, INT64_C(1) << 31}}};

    CHECK_EQUAL(take(&t, nest).loop_step, lp_pack_step((lp_loop_step){0, 5, 8000}));
    CHECK_EQUAL(take(&t, nest).loop_step, lp_pack_step((lp_loop_step){1, 4094, 24}));
    CHECK_EQUAL(take(&t, nest).loop_step, 0);
}

TEST_MAIN(TEST(rounding_keeps_sums), TEST(extents_are_whole_where_that_is_known),
          TEST(innermost_loop_gets_half_of_the_extents_unless_they_repeat),
          TEST(advances_count_whole_steps_forward),
          TEST(outer_loop_advances_from_one_inner_loop_to_another),
          TEST(sweeps_in_step_with_the_samples_show_no_rate),
          TEST(share_of_backward_readings_is_true), TEST(steps_take_turns_and_count_from_the_entry))
