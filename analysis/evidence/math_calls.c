#include "analysis/evidence/math_calls.h"

#include "analysis/model/libraries.h"

const char *lp_math_callee(const lp_observed_loop *observed, const lp_instruction *call)
{
    if (!call->is_call || !call->target || !observed->code->binary)
        return NULL;
    return lp_math_function(lp_binary_symbol(observed->code->binary, call->target));
}

/* Without stacks, how often a call runs shows only in the samples just before and after it. */
static double weight_around(const lp_loop_case *c, const lp_instruction *call)
{
    enum { NEIGHBOURS = 3 };
    lp_block block = lp_block_of(c->observed->routine, call);
    double weight = 0;

    for (const lp_instruction *at = block.first; at <= block.last; at++)
        if (ABS(at - call) <= NEIGHBOURS)
            weight += lp_observed_at(c->observed, at, c->machine->time).weight;
    return weight;
}

/* Takes the time that stacks give its calls, and returns its claim to the rest. */
static double weigh_calls(lp_loop_case *c)
{
    const lp_body *body = &c->anatomy->body;
    double claim = 0, most = -1;

    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++) {
        const lp_tally *within = g_hash_table_lookup(c->observed->math_calls, step->instruction);
        if (!within && !lp_math_callee(c->observed, step->instruction))
            continue;

        double known = within ? within[c->machine->time->index].weight : 0;
        double around = weight_around(c, step->instruction);
        if (!step->is_conditional)
            around = fmax(around, c->time.weight / body->count);

        c->math_weight += known;
        claim += around;
        if (known + around > most) {
            most = known + around;
            c->math_call = step->instruction;
        }
    }
    return claim;
}

void lp_share_math_time(GArray *cases)
{
    lp_loop_case *all = (lp_loop_case *)cases->data;
    if (cases->len == 0 || !all->machine->time)
        return;

    g_autofree double *claims = g_new0(double, cases->len);
    double claimed = 0;
    for (unsigned i = 0; i < cases->len; i++) {
        if (all[i].anatomy && !all[i].observed->code->is_runtime)
            claims[i] = weigh_calls(&all[i]);
        claimed += claims[i];
    }

    /* A call with hardly a sample around it cannot be the source of all that time. */
    enum { MOST_RATIO = 500 };
    double lone = all->slice->lone_math[all->machine->time->index].weight;
    for (unsigned i = 0; claimed > 0 && i < cases->len; i++)
        all[i].math_weight += claims[i] * fmin(lone / claimed, MOST_RATIO);
}
