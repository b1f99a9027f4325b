/* Loops that pay for sharing memory between threads. */
#include "analysis/evidence/array_names.h"
#include "analysis/rules/rules.h"

/* Of an atomic instruction on a line that no other core wants. */
#define ATOMIC_CYCLES 18.0

static const lp_access *access_of(const lp_loop_case *c, const lp_body_step *step)
{
    for (unsigned i = 0; i < c->anatomy->accesses->len; i++)
        if (lp_step_of_access(c->anatomy, lp_access_at(c->anatomy, i)) == step)
            return lp_access_at(c->anatomy, i);
    return NULL;
}

/* A loop of compare-and-swap follows a plain load of the same word, which waits for the line too.
 */
static double weight_of_first_try(const lp_loop_case *c, const lp_access *atomic)
{
    const lp_routine *routine = c->observed->routine;
    const lp_loop *parent = lp_loop_at_level(c, 1);
    const lp_observed_loop *around = g_hash_table_lookup(c->slice->by_loop, parent);
    double weight = 0;

    for (const lp_instruction *at = routine->instructions;
         around && at < routine->instructions + routine->count; at++)
        if (at->loop == parent &&
            lp_traced_at(c->anatomy->body.trace, at)->address == atomic->address)
            weight += lp_observed_at(around, at, c->machine->time).weight;
    return weight;
}

static void suspect_atomics(const lp_loop_case *c, lp_suspects *suspects, double *count)
{
    const lp_body *body = &c->anatomy->body;

    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++) {
        if (step->operation.kind == LP_OP_PAUSE) {
            *count = 0; /* it waits for a lock, which is another matter */
            return;
        }
        if (step->operation.kind == LP_OP_ATOMIC) {
            lp_suspect(c, suspects, step);
            ++*count;
        }
    }
}

gboolean lp_waits_for_atomics(const lp_loop_case *c, lp_ruling *ruling)
{
    g_auto(lp_suspects) suspects = {0};
    double count = 0;

    suspect_atomics(c, &suspects, &count);
    if (!suspects.hottest || count == 0 || !lp_took_at_least(c, suspects.share, 0.45))
        return FALSE;

    const lp_access *access = access_of(c, suspects.hottest);
    double cured = c->anatomy->work.other_cycles +
                   (access && access->kind == LP_ACCESS_FIXED ? 0 : LP_LOAD_CYCLES);
    double usual = ATOMIC_CYCLES * count * (c->observed->has_threads ? 3 : 1);
    double by_cycles = (isnan(c->cycles) ? usual + cured : c->cycles) / cured;

    if (access && access->address && access->kind == LP_ACCESS_FIXED)
        ruling->weight += weight_of_first_try(c, access);
    ruling->culprit = suspects.hottest->instruction;
    ruling->speedup = fmin(by_cycles, 1 / (1 - suspects.share));
    LP_CITE(ruling, "atomic updates%s%s take %.0f%% of the %s",
            access && lp_accessed_array(c, access) ? " of " : "",
            access && lp_accessed_array(c, access) ? lp_accessed_array(c, access) : "",
            100 * suspects.share, c->observed->loop ? "loop" : "function");
    lp_cite_cycles(c, ruling, NAN);
    LP_ADVISE(ruling, "add up in local variables, and update the shared ones once%s",
              c->observed->has_threads ? "; threads' own counters need 128 bytes between them"
                                       : "");
    return TRUE;
}

/* Another core must be taking the line away, if a few addresses keep missing the cache. */
gboolean lp_shares_a_line(const lp_loop_case *c, lp_ruling *ruling)
{
    if (!c->observed->has_threads ||
        !(c->cycles >= 2.5 * fmax(lp_bound_cycles(c), LP_LOAD_CYCLES)) ||
        c->anatomy->body.has_calls)
        return FALSE;

    g_auto(lp_suspects) suspects = {0};
    gboolean stores = FALSE;
    for (unsigned i = 0; i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        gboolean stays_near = access->kind == LP_ACCESS_FIXED || access->has_short_index;
        if (!stays_near || access->is_in_frame)
            continue;

        stores |= access->stores;
        lp_suspect(c, &suspects, lp_step_of_access(c->anatomy, access));
    }
    if (!suspects.hottest || !stores || !lp_took_at_least(c, suspects.share, 0.6))
        return FALSE;

    ruling->culprit = suspects.hottest->instruction;
    ruling->speedup = c->cycles / fmax(lp_bound_cycles(c), LP_LOAD_CYCLES);
    LP_CITE(ruling, "threads write to one cache line, which takes %.0f%% of the loop",
            100 * suspects.share);
    lp_cite_cycles(c, ruling, lp_bound_cycles(c));
    LP_ADVISE(ruling, "add up in a local variable, or keep each thread's data 128 bytes apart");
    return TRUE;
}
