#include "symbols/loops/body.h"

#include "symbols/code/flow.h"
#include "symbols/loops/induction.h"

/* The blocks of a loop and of its inner loops, in order. */
typedef struct {
    const lp_loop *loop;
    GPtrArray *blocks;
    GHashTable *positions; /* a block's first instruction -> its index, from 1 */
} region;

static region region_of(const lp_trace *trace, const lp_loop *loop)
{
    region made = {loop, g_ptr_array_new(), g_hash_table_new(NULL, NULL)};

    for (unsigned i = 0; i < trace->blocks->len; i++) {
        lp_block *block = &g_array_index(trace->blocks, lp_block, i);
        if (loop && !lp_loop_holds(loop, block->first->loop))
            continue;

        g_ptr_array_add(made.blocks, block);
        g_hash_table_insert(made.positions, (void *)block->first,
                            GUINT_TO_POINTER(made.blocks->len));
    }
    return made;
}

static void clear_region(region *r)
{
    g_ptr_array_unref(r->blocks);
    g_hash_table_unref(r->positions);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(region, clear_region)

/* Where a way out of a block leads: the number of blocks for the next iteration, and 0 if it leaves
 * the loop or goes back within an inner one. */
static unsigned destination(const region *r, unsigned from, unsigned way)
{
    const lp_block *block = r->blocks->pdata[from];
    unsigned to = GPOINTER_TO_UINT(g_hash_table_lookup(r->positions, block->next[way]));

    if (to == 1 && r->loop)
        return r->blocks->len;
    return to > from + 1 ? to - 1 : 0;
}

/* In their order, a block runs in every iteration unless a way leads over it. Sets which blocks are
 * reached without passing an `avoided` one. */
static void find_conditionals(const region *r, const gboolean *avoided, gboolean *is_reached,
                              gboolean *is_conditional)
{
    unsigned farthest = 0;

    for (unsigned i = 0; i < r->blocks->len; i++)
        is_reached[i] = i == 0 || !r->loop;

    for (unsigned i = 0; i < r->blocks->len; i++) {
        is_conditional[i] = farthest > i || !r->loop;

        for (unsigned way = 0; is_reached[i] && way < 2; way++) {
            unsigned to = destination(r, i, way);
            if (!to || avoided[to])
                continue;
            is_reached[to] = TRUE;
            farthest = MAX(farthest, to);
        }
    }
}

static void add_block(lp_body *body, GArray *steps, const lp_block *block, gboolean is_conditional)
{
    for (const lp_instruction *at = block->first; at <= block->last; at++) {
        lp_body_step step = {at, lp_routine_operation(body->trace->routine, at), is_conditional};
        if (step.operation.kind == LP_OP_NOP)
            continue;

        body->has_calls |= at->is_call;
        body->has_conditionals |= is_conditional;
        body->is_obscure |= step.operation.kind == LP_OP_UNKNOWN;
        g_array_append_val(steps, step);
    }
}

lp_body lp_body_of(const lp_trace *trace, const lp_loop *loop, lp_idle_test *is_idle,
                   const void *data)
{
    g_auto(region) r = region_of(trace, loop);
    unsigned count = r.blocks->len;
    g_autofree gboolean *avoided = g_new0(gboolean, count + 1);
    g_autofree gboolean *is_reached = g_new0(gboolean, count + 1);
    g_autofree gboolean *is_conditional = g_new0(gboolean, count + 1);
    lp_body body = {trace, loop, .is_obscure = loop && lp_traced_loop_of(trace, loop)->is_tangled};

    find_conditionals(&r, avoided, is_reached, is_conditional);
    for (unsigned i = 0; loop && is_idle && i < count; i++) {
        const lp_block *block = r.blocks->pdata[i];
        avoided[i] = is_conditional[i] && block->first->loop == loop && is_idle(block, data);
    }
    find_conditionals(&r, avoided, is_reached, is_conditional);

    GArray *steps = g_array_new(FALSE, FALSE, sizeof(lp_body_step));
    for (unsigned i = 0; i < count; i++) {
        const lp_block *block = r.blocks->pdata[i];

        if (block->first->loop != loop)
            body.has_inner_loops |= is_reached[i];
        else if (is_reached[i] || body.is_obscure)
            add_block(&body, steps, block, is_conditional[i] || body.is_obscure);
    }

    body.count = steps->len;
    body.steps = (lp_body_step *)g_array_free(steps, FALSE);
    return body;
}

void lp_body_clear(lp_body *body)
{
    g_clear_pointer(&body->steps, g_free);
}

gboolean lp_is_fixed_branch(const lp_trace *trace, const lp_instruction *branch)
{
    return branch->loop &&
           lp_is_fixed_in(trace, g_hash_table_lookup(trace->tests, branch), branch->loop);
}

static gboolean is_way_through(const lp_body *body, const lp_instruction *next)
{
    if (!next || !lp_loop_holds(body->loop, next->loop))
        return FALSE;
    if (next->loop != body->loop)
        return TRUE;

    for (unsigned i = 0; i < body->count; i++)
        if (body->steps[i].instruction->block == next->block)
            return TRUE;
    return FALSE;
}

gboolean lp_is_choice(const lp_body *body, const lp_body_step *branch)
{
    lp_block block = lp_block_of(body->trace->routine, branch->instruction);
    const lp_value *tested = g_hash_table_lookup(body->trace->tests, branch->instruction);

    return body->loop && is_way_through(body, block.next[0]) &&
           is_way_through(body, block.next[1]) && !lp_step_in(body->trace, tested, body->loop);
}

/* For each block, whether an inner loop can still be reached from it in the same iteration. */
static gboolean *find_ways_inwards(const region *r)
{
    gboolean *leads_inwards = g_new0(gboolean, r->blocks->len + 1);

    for (unsigned i = r->blocks->len; i-- > 0;) {
        const lp_block *block = r->blocks->pdata[i];

        leads_inwards[i] = block->first->loop != r->loop;
        for (unsigned way = 0; way < 2; way++)
            leads_inwards[i] |= destination(r, i, way) && leads_inwards[destination(r, i, way)];
    }
    return leads_inwards;
}

lp_entering lp_entering_of(const lp_trace *trace, const lp_loop *loop)
{
    if (!loop->parent || lp_traced_loop_of(trace, loop->parent)->is_tangled)
        return LP_ENTERED_SOMETIMES;

    g_auto(region) r = region_of(trace, loop->parent);
    g_autofree gboolean *leads_inwards = find_ways_inwards(&r);
    unsigned start =
        GPOINTER_TO_UINT(g_hash_table_lookup(r.positions, lp_traced_loop_of(trace, loop)->header));
    lp_entering entering = LP_ENTERED_ALWAYS;

    for (unsigned i = 0; i + 1 < start; i++) {
        const lp_instruction *last = ((const lp_block *)r.blocks->pdata[i])->last;
        unsigned one = destination(&r, i, 0), other = destination(&r, i, 1);
        if (last->loop != r.loop || !one || !other || lp_is_fixed_branch(trace, last))
            continue;

        if (leads_inwards[one] != leads_inwards[other])
            return LP_ENTERED_SOMETIMES;
        entering = LP_ENTERED_OR_OTHER;
    }
    return entering;
}
