#include "symbols/loops/gauge.h"

#include "symbols/code/flow.h"
#include "symbols/loops/induction.h"
#include "symbols/loops/recipe.h"

#include <elf.h>

enum { MOST_KEPT_GAUGES = 128 };

typedef struct {
    const lp_loop *loop;
    lp_counter counter;
    lp_recipe distance, first_distance, step;
    uint64_t position_id;
    lp_recipe position, position_step;
    gboolean is_position_narrow;
} level_gauge;

typedef struct {
    unsigned access, level;
    const lp_value *step;
    lp_recipe recipe;
} step_gauge;

/* For one instruction. */
typedef struct {
    unsigned level_count, step_count;
    level_gauge levels[LP_GAUGE_LEVELS];
    step_gauge steps[LP_GAUGE_STEPS];
} gauge;

/* What is the same at all instructions of an innermost loop, as it takes a look at each of them. */
typedef struct {
    gboolean is_counted[LP_GAUGE_LEVELS];
    lp_counter counters[LP_GAUGE_LEVELS];
    unsigned step_count;
    step_gauge steps[2 * LP_GAUGE_STEPS]; /* the different ones, without recipes */
} nest;

struct lp_gauges {
    lp_trace *trace;
    GHashTable *nests; /* by the innermost lp_loop */
    GHashTable *made;  /* by the registers of lp_traced, which neighbours share */
};

lp_gauges *lp_gauges_new(const lp_routine *routine)
{
    lp_trace *trace = routine->loops->len ? lp_trace_new(routine) : NULL;
    if (!trace)
        return NULL;

    lp_gauges *gauges = g_new(lp_gauges, 1);
    *gauges = (lp_gauges){trace, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return gauges;
}

void lp_gauges_free(lp_gauges *gauges)
{
    if (!gauges)
        return;

    lp_trace_free(gauges->trace);
    g_hash_table_unref(gauges->nests);
    g_hash_table_unref(gauges->made);
    g_free(gauges);
}

static gboolean is_fixed_within(const lp_trace *trace, const lp_value *value,
                                const lp_loop *innermost, const lp_loop *loop)
{
    for (const lp_loop *inner = innermost; inner != loop; inner = inner->parent)
        if (!lp_is_fixed_in(trace, value, inner))
            return FALSE;
    return TRUE;
}

/* A pointer that goes on from one entry to the next would also count the gaps between them. */
static gboolean starts_anew(const lp_trace *trace, const lp_value *value, const lp_loop *loop)
{
    return !loop->parent || lp_is_fixed_in(trace, lp_first_value(trace, value, loop), loop->parent);
}

static gboolean set_position(const lp_trace *trace, const lp_instruction *instruction,
                             level_gauge *level, const lp_value *position)
{
    const lp_value *step = lp_step_in(trace, position, level->loop);
    if (!step || lp_is_zero(step))
        return FALSE;

    lp_recipe of_position = lp_recipe_for(trace, instruction, position);
    lp_recipe of_step = lp_recipe_for(trace, instruction, step);
    if (!of_position.divisor || !of_step.divisor)
        return FALSE;

    level->position = of_position;
    level->position_step = of_step;
    level->position_id = GPOINTER_TO_SIZE(position);
    return TRUE;
}

/* For a loop whose own counter or bound is in no register, or that has none. */
static void find_other_position(const lp_trace *trace, const lp_instruction *instruction,
                                level_gauge *level)
{
    const lp_value *const *registers = lp_traced_at(trace, instruction)->registers;

    for (unsigned i = 0; registers && i < LP_GENERAL_REGISTERS; i++) {
        const lp_value *held = registers[i];
        if (!lp_step_in(trace, held, level->loop) ||
            !is_fixed_within(trace, held, instruction->loop, level->loop) ||
            !starts_anew(trace, held, level->loop))
            continue;

        const lp_value *bare =
            lp_add_multiple(trace->values, held, lp_constant(trace->values, held->constant), -1);
        if (set_position(trace, instruction, level, bare))
            return;
    }
}

static level_gauge level_gauge_of(const lp_trace *trace, const lp_instruction *instruction,
                                  const lp_loop *loop, const lp_counter *counter)
{
    level_gauge level = {.loop = loop};

    if (counter) {
        level.counter = *counter;
        level.distance = lp_recipe_for(trace, instruction, level.counter.distance);
        level.first_distance = lp_recipe_for(trace, instruction, level.counter.first_distance);
        level.step = lp_recipe_for(trace, instruction, level.counter.step);
        level.is_position_narrow = level.counter.bits == 32;
        if (set_position(trace, instruction, &level, level.counter.distance))
            return level;
    }

    level.is_position_narrow = FALSE;
    find_other_position(trace, instruction, &level);
    return level;
}

static gboolean lacks_step(const nest *made, const lp_value *step)
{
    if (!step || lp_is_constant(step) || made->step_count == G_N_ELEMENTS(made->steps))
        return FALSE;

    for (unsigned i = 0; i < made->step_count; i++)
        if (made->steps[i].step == step)
            return FALSE;
    return TRUE;
}

/* Those of the innermost loop's own accesses. */
static void add_steps(const lp_trace *trace, const lp_loop *innermost, const lp_loop *loop,
                      nest *made)
{
    const lp_routine *routine = trace->routine;
    const lp_instruction *last = lp_routine_at(routine, innermost->last);

    for (const lp_instruction *at = lp_routine_at(routine, innermost->start); at <= last; at++) {
        const lp_value *address = at->loop == innermost ? lp_traced_at(trace, at)->address : NULL;
        const lp_value *step = lp_step_in(trace, address, loop);

        if (lacks_step(made, step) && lp_routine_operation(routine, at).kind != LP_OP_ADDRESS)
            made->steps[made->step_count++] = (step_gauge){.access = at - routine->instructions,
                                                           .level = innermost->depth - loop->depth,
                                                           .step = step};
    }
}

static const nest *nest_of(const lp_gauges *gauges, const lp_loop *innermost)
{
    nest *made = g_hash_table_lookup(gauges->nests, innermost);
    if (made)
        return made;

    made = g_new0(nest, 1);
    const lp_loop *loop = innermost;
    for (unsigned level = 0; loop && level < LP_GAUGE_LEVELS; level++, loop = loop->parent) {
        made->is_counted[level] = lp_find_counter(gauges->trace, loop, &made->counters[level]);
        add_steps(gauges->trace, innermost, loop, made);
    }
    g_hash_table_insert(gauges->nests, (void *)innermost, made);
    return made;
}

static const gauge *gauge_at(const lp_gauges *gauges, const lp_instruction *instruction)
{
    const lp_trace *trace = gauges->trace;
    const void *registers = lp_traced_at(trace, instruction)->registers;
    gauge *made = g_hash_table_lookup(gauges->made, registers);
    if (made && made->levels[0].loop == instruction->loop)
        return made;
    if (g_hash_table_size(gauges->made) == MOST_KEPT_GAUGES)
        g_hash_table_remove_all(gauges->made);

    const nest *known = nest_of(gauges, instruction->loop);
    const lp_loop *loop = instruction->loop;
    made = g_new0(gauge, 1);
    for (unsigned level = 0; loop && level < LP_GAUGE_LEVELS; level++, loop = loop->parent)
        made->levels[made->level_count++] = level_gauge_of(
            trace, instruction, loop, known->is_counted[level] ? &known->counters[level] : NULL);

    for (unsigned i = 0; i < known->step_count && made->step_count < LP_GAUGE_STEPS; i++) {
        step_gauge step = known->steps[i];

        step.recipe = lp_recipe_for(trace, instruction, step.step);
        if (step.recipe.divisor)
            made->steps[made->step_count++] = step;
    }
    g_hash_table_insert(gauges->made, (void *)registers, made);
    return made;
}

static uint64_t read_iterations(const level_gauge *level, const lp_recipe *from,
                                const uint64_t *inputs)
{
    gboolean is_narrow = level->counter.bits == 32;
    int64_t distance, step;

    if (!lp_recipe_result(from, inputs, is_narrow, &distance) ||
        !lp_recipe_result(&level->step, inputs, is_narrow, &step))
        return 0;
    return lp_iterations_from(&level->counter, distance, step);
}

static lp_loop_state read_level(const level_gauge *level, const uint64_t *inputs)
{
    lp_loop_state state = {.loop = level->loop,
                           .trips = read_iterations(level, &level->first_distance, inputs),
                           .left = read_iterations(level, &level->distance, inputs)};
    if (state.trips && state.left > state.trips)
        state.trips = state.left = 0;

    gboolean is_narrow = level->is_position_narrow;
    if (lp_recipe_result(&level->position, inputs, is_narrow, &state.position) &&
        lp_recipe_result(&level->position_step, inputs, is_narrow, &state.step) && state.step)
        state.counter = level->position_id;
    return state;
}

gboolean lp_gauges_read(const lp_gauges *gauges, const lp_instruction *instruction,
                        const uint64_t *registers, unsigned vector_bytes, lp_nest_state *state)
{
    if (!instruction->loop)
        return FALSE;

    uint64_t inputs[LP_RECIPE_INPUTS] = {[LP_GENERAL_REGISTERS] = vector_bytes / 16};
    size_t count = gauges->trace->routine->decoder->machine == EM_X86_64 ? 16 : 32;
    memcpy(inputs, registers, count * sizeof *inputs);

    const gauge *made = gauge_at(gauges, instruction);
    *state = (lp_nest_state){.level_count = made->level_count};
    for (unsigned i = 0; i < made->level_count; i++)
        state->levels[i] = read_level(&made->levels[i], inputs);

    for (const step_gauge *step = made->steps; step < made->steps + made->step_count; step++) {
        lp_step_state read = {step->access, step->level, 0};
        if (lp_recipe_result(&step->recipe, inputs, FALSE, &read.stride_bytes))
            state->steps[state->step_count++] = read;
    }
    return TRUE;
}
