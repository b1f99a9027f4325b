#include "analysis/rules/verdict.h"

#include "analysis/evidence/stalls.h"
#include "analysis/rules/rules.h"

/* What the core loses its time to, if a rule holds. */
typedef enum { ANYTHING, MEMORY, CORE, SPECULATION } bottleneck;

/* The first that holds is the verdict. A cause that hides others comes before them. */
static const struct {
    const char *name;
    lp_loop_rule *holds;
    gboolean needs_loop;
    bottleneck bottleneck;
} rules[] = {
    {"unoptimised-build", lp_is_unoptimised, FALSE, ANYTHING},
    {"math-calls", lp_calls_math, FALSE, ANYTHING},
    {"atomics", lp_waits_for_atomics, FALSE, ANYTHING},
    {"atomics", lp_shares_a_line, TRUE, ANYTHING},
    {"cache-conflicts", lp_has_conflicts, TRUE, MEMORY},
    {"strided-walk", lp_walks_with_a_stride, TRUE, MEMORY},
    {"tlb-pressure", lp_strains_the_tlb, FALSE, ANYTHING},
    {"memory-latency", lp_waits_for_loads, FALSE, MEMORY},
    {"unpredictable-branches", lp_mispredicts, FALSE, SPECULATION},
    {"division", lp_divides, FALSE, CORE},
    {"dependency-chain", lp_waits_for_itself, TRUE, CORE},
    {"memory-bandwidth", lp_waits_for_streams, TRUE, MEMORY},
    {"scalar-loop", lp_is_needlessly_scalar, TRUE, CORE},
};

static gboolean counters_rule_out(const lp_loop_case *c, bottleneck suspected)
{
    if (suspected == MEMORY)
        return lp_never_stalls_on_memory(c);
    if (suspected == CORE)
        return lp_stalls_on_memory(c) || lp_fills_bandwidth(c);
    return suspected == SPECULATION && c->stalls.speculation.share.high < 0.05;
}

/* Under their own names, so that the user finds them in the tables. */
static void cite_counters(const lp_loop_case *c, bottleneck found, GString *evidence)
{
    const lp_counted_share *shares[] = {[MEMORY] = &c->stalls.memory,
                                        [CORE] = &c->stalls.core,
                                        [SPECULATION] = &c->stalls.speculation};
    const lp_counted_share *telling = shares[found];

    /* Few stalls beyond the last cache are no evidence for a loop that waits for a nearer one. */
    if (telling && telling->share.value >= 0.1)
        g_string_append_printf(evidence, "; %s %.0f%%", telling->name, 100 * telling->share.value);

    double cycles_per_ns = c->machine->cycles_per_unit / c->machine->ns_per_unit;
    double gb_per_s = c->stalls.lines_per_cycle.value * LP_LINE_BYTES * cycles_per_ns;
    if (found == MEMORY && gb_per_s >= 0.1)
        g_string_append_printf(evidence, "; memory-reads %.1f GB/s", gb_per_s);
}

/* A few will do for the loop that is most of a short run. */
static gboolean has_enough_samples(const lp_loop_case *c)
{
    double weight = c->time.weight + c->math_weight;
    double samples = c->time.samples * weight / c->time.weight;

    return samples >= LP_LEAST_SAMPLES ||
           (samples >= LP_FEWEST_SAMPLES && weight >= 0.4 * c->run_weight);
}

static void note_bound(const lp_loop_case *c, lp_verdict *verdict)
{
    double ratio = c->cycles / c->least_cycles;
    if (!(ratio < 1.3 && ratio > 0.7) || isnan(c->iterations * c->machine->cycles_per_unit))
        return;

    /* Other code could do the work of these much faster. */
    gboolean is_chained = c->chain_cycles > c->throughput_cycles || !c->busiest_unit;
    if (is_chained && !c->observed->loop->vector_bits)
        return;
    for (unsigned i = 0; i < c->streams->len; i++)
        if (lp_stream_at(c, i)->stride_bytes >= LP_LINE_BYTES)
            return;

    verdict->is_near_bound = TRUE;
    verdict->evidence = g_strdup_printf("%.1f cycles a turn, where the model gives %.1f for %s",
                                        c->cycles, c->least_cycles,
                                        is_chained ? "its chain of dependencies" : c->busiest_unit);
}

lp_verdict lp_judge_loop(const lp_loop_case *c)
{
    lp_verdict verdict = {.speedup = NAN, .percent = 100 * c->time.weight / c->run_weight};
    if (!c->machine->time || c->anatomy->body.count == 0 || c->observed->is_waiting ||
        c->observed->code->is_runtime || !has_enough_samples(c))
        return verdict;

    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if ((rules[i].needs_loop && !c->observed->loop) ||
            counters_rule_out(c, rules[i].bottleneck))
            continue;

        g_autoptr(GString) evidence = g_string_new(NULL), advice = g_string_new(NULL);
        lp_ruling ruling = {NULL, NAN, c->time.weight, evidence, advice};
        if (!rules[i].holds(c, &ruling))
            continue;

        cite_counters(c, rules[i].bottleneck, evidence);
        return (lp_verdict){.rule = rules[i].name,
                            .culprit = ruling.culprit,
                            .percent = 100 * ruling.weight / c->run_weight,
                            .speedup = ruling.speedup,
                            .evidence = g_strdup(evidence->str),
                            .advice = g_strdup(advice->str)};
    }

    if (!counters_rule_out(c, CORE))
        note_bound(c, &verdict);
    return verdict;
}
