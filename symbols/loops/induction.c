#include "symbols/loops/induction.h"

#include "symbols/code/flow.h"

/* Of unknowns that depend on each other. It bounds the recursion. */
enum { MOST_DEPTH = 200 };

typedef struct {
    const lp_trace *trace;
    const lp_loop *loop;
    GHashTable *known; /* an unknown -> its step; NULL also while that is being worked out */
    unsigned depth;
} stepper;

static const lp_value *step_of(stepper *s, const lp_value *value);

static gboolean has_unknown_of(const lp_value *value, const lp_loop *loop, lp_unknown_kind kind)
{
    for (unsigned i = 0; i < value->count; i++)
        if (value->terms[i].unknown->kind == kind &&
            lp_loop_holds(loop, value->terms[i].unknown->loop))
            return TRUE;
    return FALSE;
}

static const lp_value *step_of_carried(stepper *s, const lp_unknown *carried)
{
    lp_values *values = s->trace->values;
    const lp_value *next = carried->inputs[1];
    if (carried->is_unsteady || !next || lp_traced_loop_of(s->trace, carried->loop)->is_tangled)
        return NULL;

    if (next == carried->inputs[0]) /* it is only loaded again */
        return step_of(s, next);

    const lp_value *gain = lp_add_multiple(values, next, lp_value_of(values, carried), -1);
    if (carried->loop != s->loop) {
        gboolean is_steady = gain && !lp_factor_in(gain, carried) && lp_is_zero(step_of(s, gain));
        return is_steady ? step_of(s, carried->inputs[0]) : NULL;
    }

    /* It may only trail another counter, or be loaded again for fear of a store. */
    if (!lp_factor_in(next, carried)) {
        const lp_value *step = step_of(s, next);
        return !lp_is_zero(step) || has_unknown_of(next, s->loop, LP_UNKNOWN_LOADED) ? step : NULL;
    }
    return lp_is_zero(step_of(s, gain)) ? gain : NULL;
}

static const lp_value *step_of_product(stepper *s, const lp_unknown *product)
{
    const lp_value *left = step_of(s, product->inputs[0]), *right = step_of(s, product->inputs[1]);

    if (lp_is_zero(left))
        return lp_multiply(s->trace->values, product->inputs[0], right);
    if (lp_is_zero(right))
        return lp_multiply(s->trace->values, left, product->inputs[1]);
    return NULL;
}

static const lp_value *step_of_unknown(stepper *s, const lp_unknown *unknown)
{
    if (unknown->kind == LP_UNKNOWN_CARRIED)
        return step_of_carried(s, unknown);
    if (unknown->kind == LP_UNKNOWN_PRODUCT)
        return step_of_product(s, unknown);
    if (unknown->kind == LP_UNKNOWN_OPAQUE)
        return NULL;
    if (unknown->kind == LP_UNKNOWN_CHOSEN) {
        const lp_value *step =
            lp_is_zero(step_of(s, unknown->inputs[2])) ? step_of(s, unknown->inputs[0]) : NULL;
        return step && step == step_of(s, unknown->inputs[1]) ? step : NULL;
    }

    GHashTable *stored = lp_traced_loop_of(s->trace, s->loop)->stored;
    if (unknown->kind == LP_UNKNOWN_LOADED && g_hash_table_contains(stored, unknown->inputs[0]))
        return NULL;
    for (unsigned i = 0; i < LP_MOST_INPUTS && unknown->inputs[i]; i++)
        if (!lp_is_zero(step_of(s, unknown->inputs[i])))
            return NULL;
    return lp_constant(s->trace->values, 0);
}

static const lp_value *step_of(stepper *s, const lp_value *value)
{
    if (!value || s->depth > MOST_DEPTH)
        return NULL;

    const lp_value *sum = lp_constant(s->trace->values, 0);
    for (unsigned i = 0; sum && i < value->count; i++) {
        const lp_unknown *unknown = value->terms[i].unknown;
        if (!lp_loop_holds(s->loop, unknown->loop))
            continue;

        void *step = NULL;
        if (!g_hash_table_lookup_extended(s->known, unknown, NULL, &step)) {
            g_hash_table_insert(s->known, (void *)unknown, NULL);
            s->depth++;
            step = (void *)step_of_unknown(s, unknown);
            s->depth--;
            g_hash_table_insert(s->known, (void *)unknown, step);
        }
        sum = lp_add_multiple(s->trace->values, sum, step, value->terms[i].factor);
    }
    return sum;
}

const lp_value *lp_step_in(const lp_trace *trace, const lp_value *value, const lp_loop *loop)
{
    stepper s = {trace, loop, g_hash_table_lookup(trace->steps, loop), 0};

    if (!s.known) {
        s.known = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(trace->steps, (void *)loop, s.known);
    }
    return step_of(&s, value);
}

static const lp_value *first_of_counters(const lp_trace *trace, const lp_value *value,
                                         const lp_loop *loop)
{
    const lp_value *first = value;

    for (unsigned i = 0; i < value->count; i++) {
        const lp_unknown *unknown = value->terms[i].unknown;
        if (unknown->kind == LP_UNKNOWN_CARRIED && unknown->loop == loop)
            first = lp_substitute(trace->values, first, unknown, unknown->inputs[0]);
    }
    return first;
}

const lp_value *lp_first_value(const lp_trace *trace, const lp_value *value, const lp_loop *loop)
{
    const lp_value *first = first_of_counters(trace, value, loop);

    for (unsigned i = 0; i < value->count; i++) {
        const lp_unknown *product = value->terms[i].unknown;
        if (product->kind != LP_UNKNOWN_PRODUCT || product->loop != loop)
            continue;

        const lp_value *replacement =
            lp_multiply(trace->values, first_of_counters(trace, product->inputs[0], loop),
                        first_of_counters(trace, product->inputs[1], loop));
        first = lp_substitute(trace->values, first, product, replacement);
    }
    return first && !has_unknown_of(first, loop, LP_UNKNOWN_CARRIED) ? first : NULL;
}

const lp_value *lp_simplify_fixed(const lp_trace *trace, const lp_value *value, const lp_loop *loop)
{
    for (; loop && lp_is_fixed_in(trace, value, loop); loop = loop->parent) {
        const lp_value *first = lp_first_value(trace, value, loop);
        if (!first)
            break;
        value = first;
    }
    return value;
}

/* GCC copies a loop's closing test into each arm of an `if`. */
static gboolean are_alike(const lp_trace *trace, const lp_exit *one, const lp_exit *other)
{
    if (one->difference == other->difference)
        return one->relation == other->relation;

    gboolean is_mirrored =
        lp_is_zero(lp_add_multiple(trace->values, one->difference, other->difference, 1));
    return is_mirrored && one->relation == LP_IF_NOT_EQUAL && other->relation == LP_IF_NOT_EQUAL;
}

/* Whether the test comes before the work: as the first block, and with nothing stored. */
static gboolean tests_first(const lp_trace *trace, const lp_loop *loop, const lp_exit *exit)
{
    const lp_instruction *header = lp_traced_loop_of(trace, loop)->header;
    lp_block block = lp_block_of(trace->routine, exit->branch);
    if (block.first != header || block.next[0] == header || block.next[1] == header)
        return FALSE;

    for (const lp_instruction *at = block.first; at <= block.last; at++) {
        lp_operation operation = lp_routine_operation(trace->routine, at);
        gboolean works =
            operation.is_float || operation.stores ||
            (operation.loads && !lp_is_fixed_in(trace, lp_traced_at(trace, at)->address, loop));
        if (works)
            return FALSE;
    }
    return TRUE;
}

gboolean lp_find_counter(const lp_trace *trace, const lp_loop *loop, lp_counter *counter)
{
    const lp_traced_loop *traced = lp_traced_loop_of(trace, loop);
    const lp_exit *exits = (const lp_exit *)traced->exits->data;
    if (traced->is_tangled || traced->exits->len == 0)
        return FALSE;

    for (unsigned i = 0; i < traced->exits->len; i++)
        if (exits[i].branch->loop != loop || !are_alike(trace, &exits[0], &exits[i]))
            return FALSE;

    const lp_value *step = lp_step_in(trace, exits->difference, loop);
    if (!step || lp_is_zero(step) || exits->relation < LP_IF_NOT_EQUAL ||
        exits->relation > LP_IF_GREATER_OR_EQUAL)
        return FALSE;

    *counter = (lp_counter){.distance = exits->difference,
                            .relation = exits->relation,
                            .first_distance = lp_first_value(trace, exits->difference, loop),
                            .step = step,
                            .bits = exits->bits,
                            .tests_first = tests_first(trace, loop, exits)};
    return TRUE;
}

uint64_t lp_iterations_from(const lp_counter *counter, int64_t distance, int64_t step)
{
    const int64_t most = INT64_C(1) << 46;
    if (step == 0 || step > most || step < -most || distance > most || distance < -most)
        return 0;

    lp_relation relation = counter->relation;
    gboolean must_rise = relation == LP_IF_LESS || relation == LP_IF_LESS_OR_EQUAL;
    gboolean must_fall = relation == LP_IF_GREATER || relation == LP_IF_GREATER_OR_EQUAL;
    if ((must_rise && step < 0) || (must_fall && step > 0))
        return 0;

    int64_t gap = step > 0 ? -distance : distance, pace = ABS(step);
    if (relation == LP_IF_NOT_EQUAL && (gap < 0 || gap % pace != 0))
        return 0;
    if (relation == LP_IF_LESS_OR_EQUAL || relation == LP_IF_GREATER_OR_EQUAL)
        gap++;

    int64_t further = gap > 0 ? (gap + pace - 1) / pace : 0;
    return (uint64_t)further + (counter->tests_first ? 0 : 1);
}

uint64_t lp_fixed_trips(const lp_trace *trace, const lp_loop *loop)
{
    lp_counter counter;

    if (!lp_find_counter(trace, loop, &counter) || !lp_is_constant(counter.first_distance) ||
        !lp_is_constant(counter.step))
        return 0;
    return lp_iterations_from(&counter, counter.first_distance->constant, counter.step->constant);
}
