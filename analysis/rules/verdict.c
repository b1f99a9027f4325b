#include "analysis/rules/verdict.h"

#include "analysis/rules/rules.h"

/* The first that holds is the verdict. A cause that hides others comes before them. */
static const struct {
    const char *name;
    lp_loop_rule *holds;
    gboolean needs_loop;
} rules[] = {
    {"unoptimised-build", lp_is_unoptimised, FALSE},
    {"math-calls", lp_calls_math, FALSE},
    {"atomics", lp_waits_for_atomics, FALSE},
    {"atomics", lp_shares_a_line, TRUE},
    {"cache-conflicts", lp_has_conflicts, TRUE},
    {"strided-walk", lp_walks_with_a_stride, TRUE},
    {"tlb-pressure", lp_strains_the_tlb, FALSE},
    {"memory-latency", lp_waits_for_loads, FALSE},
    {"unpredictable-branches", lp_mispredicts, FALSE},
    {"division", lp_divides, FALSE},
    {"dependency-chain", lp_waits_for_itself, TRUE},
    {"memory-bandwidth", lp_waits_for_streams, TRUE},
    {"scalar-loop", lp_is_needlessly_scalar, TRUE},
};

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
        if (rules[i].needs_loop && !c->observed->loop)
            continue;

        g_autoptr(GString) evidence = g_string_new(NULL), advice = g_string_new(NULL);
        lp_ruling ruling = {NULL, NAN, c->time.weight, evidence, advice};
        if (!rules[i].holds(c, &ruling))
            continue;

        return (lp_verdict){.rule = rules[i].name,
                            .culprit = ruling.culprit,
                            .percent = 100 * ruling.weight / c->run_weight,
                            .speedup = ruling.speedup,
                            .evidence = g_strdup(evidence->str),
                            .advice = g_strdup(advice->str)};
    }

    note_bound(c, &verdict);
    return verdict;
}
