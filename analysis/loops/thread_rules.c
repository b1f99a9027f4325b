/* Loops that pay for sharing memory between threads. */
#include "analysis/loops/array_names.h"
#include "analysis/loops/rules.h"

/* Of an atomic instruction on a line that no other core wants. */
#define ATOMIC_CYCLES 18.0

static const lp_access *access_of(const lp_loop_case *c, const lp_body_step *step)
{
    for (unsigned i = 0; i < c->anatomy->accesses->len; i++)
        if (lp_step_of_access(c->anatomy, lp_access_at(c->anatomy, i)) == step)
            return lp_access_at(c->anatomy, i);
    return NULL;
}

/* A loop of compare-and-swap begins with a plain load of the same line, which waits for it too. */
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
    if (count == 0 || !lp_took_at_least(c, suspects.share, 0.45))
        return FALSE;

    const lp_access *access = access_of(c, suspects.hottest);
    double cured = fmax(c->anatomy->work.other_cycles, 2);
    double usual = ATOMIC_CYCLES * count * (c->observed->has_threads ? 3 : 1);
    double by_cycles = (isnan(c->cycles) ? usual + cured : c->cycles) / cured;

    ruling->culprit = suspects.hottest->instruction;
    ruling->speedup = fmin(by_cycles, 1 / (1 - suspects.share));
    LP_CITE(ruling, "atomic updates%s%s take %.0f%% of the %s",
            access && lp_array_name(c, access) ? " of " : "",
            access && lp_array_name(c, access) ? lp_array_name(c, access) : "",
            100 * suspects.share, c->observed->loop ? "loop" : "function");
    lp_cite_cycles(c, ruling, NAN);
    LP_ADVISE(ruling, "let each thread add to a copy of its own, and combine those once%s",
              c->build.obeys_simd_directives ? ", as a reduction clause does" : "");
    return TRUE;
}

/* Another core must be taking the line away, if one fixed address keeps missing the cache. */
gboolean lp_shares_a_line(const lp_loop_case *c, lp_ruling *ruling)
{
    if (!c->observed->has_threads || !(c->cycles >= 2.5 * lp_bound_cycles(c)) ||
        c->anatomy->body.has_calls)
        return FALSE;

    g_auto(lp_suspects) suspects = {0};
    gboolean stores = FALSE;
    for (unsigned i = 0; i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        if (access->kind != LP_ACCESS_FIXED || access->is_in_frame ||
            !(access->stores || access->feeder))
            continue;

        stores |= access->stores;
        lp_suspect(c, &suspects, lp_step_of_access(c->anatomy, access));
    }
    if (!stores || !lp_took_at_least(c, suspects.share, 0.6))
        return FALSE;

    ruling->culprit = suspects.hottest->instruction;
    ruling->speedup = c->cycles / lp_bound_cycles(c);
    LP_CITE(ruling, "threads write to one cache line, which takes %.0f%% of the loop",
            100 * suspects.share);
    lp_cite_cycles(c, ruling, lp_bound_cycles(c));
    LP_ADVISE(ruling, "add up in a local variable, or keep each thread's data 128 bytes apart");
    return TRUE;
}
