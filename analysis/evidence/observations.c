#include "analysis/evidence/observations.h"

#include "analysis/model/culprits.h"
#include "analysis/model/libraries.h"
#include "analysis/model/loops.h"
#include "recording/loop_reading.h"

typedef enum { OWN_SAMPLES, MATH_CALL, LONE_MATH } spot_kind;

/* What the first key stands for. Its cell is the index of one of these. */
typedef struct {
    lp_code *code;
    uint64_t offset;
    spot_kind kind;
    uint64_t extent, advance, step; /* the kind of reading */

    unsigned index;
    gboolean is_waiting, has_threads;
    const lp_part *part; /* of the latest site, with its thread */
    const lp_thread_record *thread;
} spot;

typedef struct {
    GHashTable *known;
    GPtrArray *all;
    const lp_key *activity; /* NULL while readings are grouped */
} spots;

typedef struct {
    const lp_question *question;
    const GPtrArray *keys;
    lp_observations *result;
    GHashTable *slices; /* by the bytes of their cells */
    spots spots;
} observer;

static guint hash_spot(const void *data)
{
    const spot *s = data;
    return g_direct_hash(s->code) + (guint)(s->offset * 31 + s->extent + s->advance * 7 + s->step);
}

static gboolean same_spot(const void *left, const void *right)
{
    const spot *a = left, *b = right;
    return a->code == b->code && a->offset == b->offset && a->kind == b->kind &&
           a->extent == b->extent && a->advance == b->advance && a->step == b->step;
}

static gboolean is_math(lp_code *code, uint64_t offset)
{
    if (code->is_runtime)
        return lp_is_scalar_math_library(code->path.text);
    return code->binary && lp_math_function(lp_code_symbol(code, offset)->symbol.text);
}

static void charge_math_to_caller(const lp_site *site, spot *wanted)
{
    const lp_frame *frame = site->stack;
    while (frame && frame->code && is_math(frame->code, frame->offset))
        frame = frame->caller;

    if (frame && frame->code)
        *wanted = (spot){.code = frame->code, .offset = frame->offset, .kind = MATH_CALL};
    else
        wanted->kind = LONE_MATH;
}

static lp_cell spot_of(const lp_site *site)
{
    const spots *all = site->context;
    spot wanted = {.code = site->code,
                   .offset = site->offset,
                   .extent = site->fields->loop_extent,
                   .advance = site->fields->loop_advance,
                   .step = site->fields->loop_step};
    if (all->activity && is_math(site->code, site->offset))
        charge_math_to_caller(site, &wanted);

    spot *found = g_hash_table_lookup(all->known, &wanted);
    if (!found) {
        found = g_new(spot, 1);
        *found = wanted;
        found->index = all->all->len;
        g_ptr_array_add(all->all, found);
        g_hash_table_add(all->known, found);
    }

    if (all->activity)
        found->is_waiting |= lp_activity_named(all->activity->of(site).text) != LP_COMPUTE;
    found->has_threads |= found->part == site->part && found->thread && site->thread &&
                          found->thread != site->thread &&
                          found->thread->process == site->thread->process;
    found->part = site->part;
    found->thread = site->thread;
    return lp_number(found->index);
}

static lp_grouping *group_by_spot(observer *o, const lp_query *query, lp_needs needs,
                                  GError **error)
{
    g_autoptr(lp_filter) filter = lp_filter_parse(query->where, error);
    if (!filter)
        return NULL;
    lp_filter_drop(filter, LP_NEEDS_MODULE | LP_NEEDS_DETAIL);

    const lp_key key = {"spot", LP_KEY_NUMBER, LP_NEEDS_MODULE | LP_NEEDS_OFFSET | needs, spot_of,
                        NULL};
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_ptr_array_add(keys, (void *)&key);
    for (unsigned i = 0; i < o->keys->len; i++)
        g_ptr_array_add(keys, o->keys->pdata[i]);

    lp_group_options options = lp_query_options(o->question->profile, query, keys, filter);
    options.self_only = TRUE;
    options.in_own_code = FALSE;
    options.context = &o->spots;
    return lp_group_samples(o->question, &options, error);
}

static void free_observed_loop(void *data)
{
    lp_observed_loop *observed = data;

    g_hash_table_unref(observed->tallies);
    g_hash_table_unref(observed->math_calls);
    g_hash_table_unref(observed->landings);
    g_array_unref(observed->steps);
    g_free(observed->totals);
    g_free(observed);
}

static void free_slice(void *data)
{
    lp_slice *slice = data;

    g_ptr_array_unref(slice->loops);
    g_hash_table_unref(slice->by_loop);
    g_free(slice->lone_math);
    g_free(slice);
}

static lp_slice *slice_of(const observer *o, const lp_group *group, gboolean may_add)
{
    g_autoptr(GBytes) cells = lp_cells_key(group->cells + 1, group->width - 1);
    lp_slice *slice = g_hash_table_lookup(o->slices, cells);
    if (slice || !may_add)
        return slice;

    slice = g_new(lp_slice, 1);
    *slice = (lp_slice){.cells = group->cells + 1,
                        .loops = g_ptr_array_new_with_free_func(free_observed_loop),
                        .by_loop = g_hash_table_new(NULL, NULL),
                        .lone_math = g_new0(lp_tally, o->question->profile->events->len)};
    g_hash_table_insert(o->slices, g_steal_pointer(&cells), slice);
    g_ptr_array_add(o->result->slices, slice);
    return slice;
}

/* The instruction that holds a spot, or NULL. A caller's offset lies within its call. */
static const lp_instruction *instruction_at(const spot *at, const lp_routine **routine)
{
    lp_binary *binary = at->code->binary;
    uint64_t offset =
        at->kind == MATH_CALL ? lp_code_instruction_start(at->code, at->offset) : at->offset;
    uint64_t address;
    if (!binary || !lp_binary_address(binary, offset, &address))
        return NULL;

    *routine = lp_binary_routine(binary, address, NULL);
    if (!*routine)
        return NULL;
    lp_binary_place_loops(binary, *routine);
    return lp_routine_at(*routine, address);
}

static lp_observed_loop *observed_loop_of(const observer *o, lp_slice *slice, const spot *at,
                                          const lp_routine *routine, const lp_loop *loop)
{
    const void *identity = loop ? (const void *)loop : routine;
    lp_observed_loop *observed = g_hash_table_lookup(slice->by_loop, identity);
    if (observed)
        return observed;

    observed = g_new(lp_observed_loop, 1);
    *observed = (lp_observed_loop){.code = at->code,
                                   .routine = routine,
                                   .loop = loop,
                                   .tallies = g_hash_table_new(NULL, NULL),
                                   .totals = g_new0(lp_tally, o->question->profile->events->len),
                                   .math_calls = g_hash_table_new(NULL, NULL),
                                   .landings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                   .steps = g_array_new(FALSE, FALSE, sizeof(lp_step_readings))};
    g_hash_table_insert(slice->by_loop, (void *)identity, observed);
    g_ptr_array_add(slice->loops, observed);
    return observed;
}

static void join_tallies(const observer *o, lp_tally *sums, const lp_tally *more)
{
    for (unsigned i = 0; i < o->question->profile->events->len; i++)
        lp_tally_join(&sums[i], &more[i]);
}

static const spot *spot_of_group(const observer *o, const lp_group *group)
{
    return o->spots.all->pdata[(unsigned)group->cells[0].number];
}

static void take_samples(const observer *o, lp_group *group)
{
    const spot *at = spot_of_group(o, group);
    lp_slice *slice = slice_of(o, group, TRUE);
    if (at->kind == LONE_MATH)
        join_tallies(o, slice->lone_math, group->tallies);

    const lp_routine *routine = NULL;
    const lp_instruction *instruction = instruction_at(at, &routine);
    if (!instruction)
        return;

    lp_observed_loop *observed = observed_loop_of(o, slice, at, routine, instruction->loop);
    g_hash_table_add(o->result->sampled, (void *)instruction);
    observed->is_waiting |= at->is_waiting;
    observed->has_threads |= at->has_threads;
    if (at->kind == MATH_CALL) {
        g_hash_table_insert(observed->math_calls, (void *)instruction, group->tallies);
    } else {
        g_hash_table_insert(observed->tallies, (void *)instruction, group->tallies);
        join_tallies(o, observed->totals, group->tallies);
    }
}

static lp_tally *step_tally(lp_observed_loop *observed, lp_loop_step step)
{
    for (unsigned i = 0; i < observed->steps->len; i++) {
        lp_step_readings *known = &g_array_index(observed->steps, lp_step_readings, i);
        if (known->level == step.level && known->access == step.access)
            return &known->strides;
    }

    lp_step_readings added = {.level = step.level, .access = step.access};
    g_array_append_val(observed->steps, added);
    return &g_array_index(observed->steps, lp_step_readings, observed->steps->len - 1).strides;
}

static lp_tally *tally_for(lp_observed_loop *observed, const spot *at,
                           const lp_instruction *instruction)
{
    if (at->extent) {
        lp_loop_extent extent = lp_unpack_extent(at->extent);
        lp_level_readings *level = &observed->levels[extent.level];
        return extent.is_whole ? &level->whole : &level->left;
    }
    if (at->advance) {
        lp_loop_advance advance = lp_unpack_advance(at->advance);
        lp_level_readings *level = &observed->levels[advance.level];
        return advance.is_backward ? &level->backward : &level->forward;
    }
    if (at->step)
        return step_tally(observed, lp_unpack_step(at->step));

    lp_tally *landed = g_hash_table_lookup(observed->landings, instruction);
    if (!landed)
        g_hash_table_insert(observed->landings, (void *)instruction, landed = g_new0(lp_tally, 1));
    return landed;
}

static void take_readings(const observer *o, const lp_group *group, const lp_profile_event *event)
{
    const spot *at = spot_of_group(o, group);
    const lp_slice *slice = slice_of(o, group, FALSE);
    const lp_routine *routine = NULL;
    const lp_instruction *instruction = slice ? instruction_at(at, &routine) : NULL;
    lp_observed_loop *observed =
        instruction ? g_hash_table_lookup(slice->by_loop, instruction->loop) : NULL;

    if (observed)
        lp_tally_join(tally_for(observed, at, instruction), &group->tallies[event->index]);
}

static gboolean observe(observer *o, const lp_query *query, const lp_profile_event *read_event,
                        GError **error)
{
    o->spots.activity = lp_key_find("activity", NULL);
    lp_grouping *samples = group_by_spot(o, query, LP_NEEDS_BLOCK | LP_NEEDS_RANK, error);
    if (!samples)
        return FALSE;

    o->result->grouping = samples;
    o->result->totals = samples->totals;
    for (unsigned i = 0; i < o->spots.all->len; i++) {
        const spot *at = o->spots.all->pdata[i];
        lp_code_expect(at->code, at->offset);
    }
    for (unsigned i = 0; i < samples->groups->len; i++)
        take_samples(o, samples->groups->pdata[i]);
    if (!read_event)
        return TRUE;

    o->spots.activity = NULL;
    g_autoptr(lp_grouping) readings = group_by_spot(o, query, LP_NEEDS_READINGS, error);
    for (unsigned i = 0; readings && i < readings->groups->len; i++)
        take_readings(o, readings->groups->pdata[i], read_event);
    return readings != NULL;
}

lp_observations *lp_observe_loops(const lp_question *question, const lp_query *query,
                                  const GPtrArray *keys, const lp_profile_event *read_event,
                                  GError **error)
{
    g_autoptr(lp_observations) result = g_new0(lp_observations, 1);
    result->slices = g_ptr_array_new_with_free_func(free_slice);
    result->sampled = g_hash_table_new(NULL, NULL);

    g_autoptr(GHashTable) slices =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_spot, same_spot);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    observer o = {question, keys, result, slices, {known, all, NULL}};

    return observe(&o, query, read_event, error) ? g_steal_pointer(&result) : NULL;
}

void lp_observations_free(lp_observations *observations)
{
    g_ptr_array_unref(observations->slices);
    g_hash_table_unref(observations->sampled);
    g_clear_pointer(&observations->grouping, lp_grouping_free);
    g_free(observations);
}

lp_tally lp_observed_at(const lp_observed_loop *observed, const lp_instruction *instruction,
                        const lp_profile_event *event)
{
    const lp_tally *tallies = event ? g_hash_table_lookup(observed->tallies, instruction) : NULL;

    return tallies ? tallies[event->index] : (lp_tally){0};
}
