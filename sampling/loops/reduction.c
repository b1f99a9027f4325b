#include "sampling/loops/reduction.h"

#include "recording/loop_reading.h"

/* More than this is rather an address or data than a count. */
#define MOST_ITERATIONS (UINT64_C(1) << 40)

enum { MOST_ITERATIONS_PER_NS = 8, TRIAL_ADVANCES = 30, STEADY_EXTENTS = 16 };

typedef struct {
    uint64_t first_trips;
    unsigned same_trips; /* the readings so far, as long as none has differed from the first */
    gboolean has_varied;
    unsigned advances, backward; /* of the first TRIAL_ADVANCES */
    unsigned step_turn;
} habit;

struct lp_loop_habits {
    const lp_routine *routine;
    GHashTable *by_loop; /* of habit */
};

lp_loop_habits *lp_loop_habits_new(const lp_routine *routine)
{
    lp_loop_habits *habits = g_new(lp_loop_habits, 1);
    *habits = (lp_loop_habits){routine, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return habits;
}

void lp_loop_habits_free(lp_loop_habits *habits)
{
    if (!habits)
        return;
    g_hash_table_unref(habits->by_loop);
    g_free(habits);
}

static habit *habit_of(lp_loop_habits *habits, const lp_loop *loop)
{
    habit *known = g_hash_table_lookup(habits->by_loop, loop);
    if (!known) {
        known = g_new0(habit, 1);
        g_hash_table_insert(habits->by_loop, (void *)loop, known);
    }
    return known;
}

/* A level, each as often as its share says; -1 if all shares are 0. */
static int draw_level(const unsigned shares[LP_GAUGE_LEVELS], GRand *random)
{
    unsigned total = 0;
    for (unsigned level = 0; level < LP_GAUGE_LEVELS; level++)
        total += shares[level];
    if (total == 0)
        return -1;

    int level = 0;
    for (unsigned lot = g_rand_int(random) % total; lot >= shares[level]; level++)
        lot -= shares[level];
    return level;
}

/* With no iterations if there is none. */
static lp_loop_extent extent_of(const lp_loop_state *state, unsigned level)
{
    if (state->trips > MOST_ITERATIONS || state->left > MOST_ITERATIONS)
        return (lp_loop_extent){0};
    if (state->trips)
        return (lp_loop_extent){level, true, lp_round_to_bits(state->trips, LP_WHOLE_BITS)};
    return (lp_loop_extent){level, false, lp_round_to_bits(state->left, LP_ROUGH_BITS)};
}

/* Notes the reading, and says whether all before it were one and the same trip count. */
static gboolean was_steady(habit *known, lp_loop_extent extent)
{
    gboolean is_steady = !known->has_varied && known->same_trips == STEADY_EXTENTS;

    if (known->same_trips == 0)
        known->first_trips = extent.iterations;
    known->has_varied |= !extent.is_whole || extent.iterations != known->first_trips;
    known->same_trips = MIN(known->same_trips + 1, STEADY_EXTENTS);
    return is_steady;
}

static uint64_t choose_extent(const lp_nest_state *nest, lp_loop_habits *habits, GRand *random)
{
    enum { STEADY_SHARE = 1, VARYING_SHARE = 2 };
    lp_loop_extent extents[LP_GAUGE_LEVELS] = {0};
    unsigned shares[LP_GAUGE_LEVELS] = {0}, outer_shares = 0;

    for (unsigned level = 0; level < nest->level_count; level++) {
        extents[level] = extent_of(&nest->levels[level], level);
        if (!extents[level].iterations)
            continue;

        gboolean is_steady = was_steady(habit_of(habits, nest->levels[level].loop), extents[level]);
        shares[level] = is_steady ? STEADY_SHARE : VARYING_SHARE;
        if (level > 0)
            outer_shares += shares[level];
    }
    if (shares[0] == VARYING_SHARE)
        shares[0] = MAX(outer_shares, VARYING_SHARE);

    int level = draw_level(shares, random);
    return level < 0 ? 0 : lp_pack_extent(extents[level]);
}

/* Its index in the trail, which may be of another inner loop; -1 if it cannot be compared. */
static int find_in_trail(const lp_loop_trail *trail, const lp_loop_state *state)
{
    for (unsigned i = 0; i < trail->level_count && state->counter && state->step; i++) {
        gboolean is_same_loop = trail->levels[i].loop_start == state->loop->start &&
                                trail->levels[i].depth == state->loop->depth;
        if (is_same_loop && trail->levels[i].counter == state->counter)
            return (int)i;
    }
    return -1;
}

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* FALSE if no run of the loop leads from there to here in that time. */
static gboolean count_iterations(int64_t earlier_position, const lp_loop_state *state,
                                 uint64_t elapsed_ns, uint64_t *iterations)
{
    int64_t moved = (int64_t)((uint64_t)state->position - (uint64_t)earlier_position);
    gboolean goes_with_step = moved == 0 || (moved < 0) == (state->step < 0);
    gboolean is_whole_steps = magnitude(moved) % magnitude(state->step) == 0;

    *iterations = magnitude(moved) / magnitude(state->step);
    return goes_with_step && is_whole_steps && *iterations <= MOST_ITERATIONS &&
           *iterations / MOST_ITERATIONS_PER_NS <= elapsed_ns;
}

/* A loop that begins anew between most samples shows no rate, so it gets few. That is settled once:
 * a later change of mind would hide the phases in which it is so. */
static unsigned share_of_advances(habit *known, gboolean is_backward)
{
    enum { UNSOUND_SHARE = 1, SOUND_SHARE = 8 };

    if (known->advances == TRIAL_ADVANCES)
        return 3 * known->backward > TRIAL_ADVANCES ? UNSOUND_SHARE : SOUND_SHARE;

    known->advances++;
    known->backward += is_backward;
    return SOUND_SHARE;
}

static uint64_t choose_advance(const lp_nest_state *nest, uint64_t elapsed_ns,
                               lp_loop_habits *habits, const lp_loop_trail *trail, GRand *random)
{
    lp_loop_advance advances[LP_GAUGE_LEVELS] = {0};
    unsigned shares[LP_GAUGE_LEVELS] = {0};
    gboolean outer_has_moved = FALSE;

    for (unsigned level = nest->level_count; level-- > 0;) {
        const lp_loop_state *state = &nest->levels[level];
        int index = find_in_trail(trail, state);
        if (index < 0)
            continue;

        /* A loop that has begun anew may well be further on than it was. */
        int64_t earlier = trail->levels[index].position;
        uint64_t iterations = 0;
        gboolean is_forward = !outer_has_moved && trail->levels[index].step == state->step &&
                              count_iterations(earlier, state, elapsed_ns, &iterations);
        outer_has_moved |= earlier != state->position;

        advances[level] =
            (lp_loop_advance){level, !is_forward, lp_round_to_bits(iterations, LP_ROUGH_BITS)};
        shares[level] = share_of_advances(habit_of(habits, state->loop), !is_forward);
    }

    int level = draw_level(shares, random);
    return level < 0 ? 0 : lp_pack_advance(advances[level]);
}

static uint64_t choose_step(const lp_nest_state *nest, lp_loop_habits *habits)
{
    if (nest->step_count == 0 || nest->level_count == 0)
        return 0;

    unsigned turn = habit_of(habits, nest->levels[0].loop)->step_turn++;
    const lp_step_state *step = &nest->steps[turn % nest->step_count];
    uint64_t stride_bytes = magnitude(step->stride_bytes);
    if (stride_bytes >= LP_MOST_STRIDE_BYTES)
        return 0;

    unsigned access = lp_routine_index_from_entry(habits->routine, step->access);
    return lp_pack_step((lp_loop_step){step->level, access, stride_bytes});
}

static void move_trail(lp_loop_trail *trail, const lp_nest_state *nest)
{
    trail->level_count = nest->level_count;
    for (unsigned level = 0; level < nest->level_count; level++) {
        const lp_loop_state *state = &nest->levels[level];

        trail->levels[level].loop_start = state->loop->start;
        trail->levels[level].depth = state->loop->depth;
        trail->levels[level].counter = state->counter;
        trail->levels[level].position = state->position;
        trail->levels[level].step = state->step;
    }
}

void lp_reduce_nest(const lp_nest_state *nest, uint64_t time_ns, lp_loop_habits *habits,
                    lp_loop_trail *trail, GRand *random, lp_sample *sample)
{
    sample->loop_extent = choose_extent(nest, habits, random);
    sample->loop_step = choose_step(nest, habits);
    if (trail->module == sample->module && time_ns > trail->time_ns)
        sample->loop_advance =
            choose_advance(nest, time_ns - trail->time_ns, habits, trail, random);

    trail->module = sample->module;
    trail->time_ns = time_ns;
    move_trail(trail, nest);
}
