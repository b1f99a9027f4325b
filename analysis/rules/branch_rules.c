/* Loops whose branches the CPU cannot foresee. */
#include "analysis/evidence/footprint.h"
#include "analysis/rules/rules.h"

#define MISPREDICTION_CYCLES 17.0

/* The branches that choose by data, and that go both ways often. */
typedef struct {
    double share; /* of the loop's time, that landed just after them */
    double hottest_share;
    const lp_body_step *hottest;
    unsigned count;
    GHashTable *counted;
} choices;

static double landed_at(const lp_loop_case *c, const lp_instruction *instruction)
{
    const lp_tally *landed = g_hash_table_lookup(c->observed->landings, instruction);

    return landed ? landed->samples / c->time.samples : 0;
}

/* After a misprediction the pipeline is empty, and an interrupt finds the thread at the first
 * instruction of the right way, or just past it. A slow one would be found there anyway. */
static double landed_on_way(const lp_loop_case *c, const lp_instruction *first, GHashTable *counted)
{
    const lp_routine *routine = c->observed->routine;
    lp_operation operation = lp_routine_operation(routine, first);
    gboolean goes_on = first + 1 < routine->instructions + routine->count &&
                       first->flow == LP_FLOW_ON && lp_latency_cycles(&operation) <= 5;
    double share = 0;

    for (const lp_instruction *at = first; at <= first + goes_on; at++)
        if (!counted || g_hash_table_add(counted, (void *)at))
            share += landed_at(c, at);
    return share;
}

/* The rungs of a ladder of conditions all lead to its foot. */
static unsigned branches_to(const lp_loop_case *c, uint64_t target)
{
    const lp_body *body = &c->anatomy->body;
    unsigned count = 0;

    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++)
        count += step->instruction->flow == LP_FLOW_BRANCH && step->instruction->target == target;
    return MAX(count, 1);
}

static void weigh_choice(const lp_loop_case *c, const lp_body_step *branch, choices *found)
{
    lp_block block = lp_block_of(c->observed->routine, branch->instruction);
    double sharers = branches_to(c, branch->instruction->target);
    double one = landed_on_way(c, block.next[0], NULL);
    double other = landed_on_way(c, block.next[1], NULL) / sharers;

    /* A branch that is foreseen is also seen at its start, but then on one way far more. */
    double rarer_start = fmin(landed_at(c, block.next[0]), landed_at(c, block.next[1]) / sharers);
    if (fmin(one, other) < 0.15 * (one + other) || rarer_start < 0.1 * (one + other))
        return;

    found->count++;
    for (unsigned way = 0; way < G_N_ELEMENTS(block.next); way++)
        found->share += landed_on_way(c, block.next[way], found->counted);
    if (one + other > found->hottest_share) {
        found->hottest = branch;
        found->hottest_share = one + other;
    }
}

static choices weigh_choices(const lp_loop_case *c)
{
    const lp_body *body = &c->anatomy->body;
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    choices found = {.counted = counted};

    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++)
        if (step->instruction->flow == LP_FLOW_BRANCH && lp_is_choice(body, step))
            weigh_choice(c, step, &found);
    found.counted = NULL;
    return found;
}

static void advise_on_branches(const lp_loop_case *c, lp_ruling *ruling)
{
    LP_ADVISE(ruling, "compute both sides and choose with %s, or sort the data by the condition",
              c->build.language == LP_LANGUAGE_FORTRAN ? "merge()" : "?: or arithmetic");
}

static gboolean counts_mispredictions(const lp_loop_case *c, lp_ruling *ruling, lp_miss_rate misses)
{
    const lp_profile_event *event = lp_profile_role(c->profile, "branch-misses");
    double share = c->observed->totals[event->index].weight * MISPREDICTION_CYCLES /
                   (c->time.weight * c->machine->usual_cycles_per_unit);
    if (misses.low < 5 || share < 1 - 1 / LP_LEAST_SPEEDUP || !misses.hottest)
        return FALSE;

    ruling->culprit = misses.hottest;
    ruling->speedup = 1 / (1 - fmin(share, 0.8));
    LP_CITE(ruling, "%.1f mispredictions in 1,000 instructions", misses.value);
    advise_on_branches(c, ruling);
    return TRUE;
}

/* The counter of a loop that is entered many times a period is found anywhere from one sample to
 * the next. If it keeps in step with the samples, the entries are long. */
static gboolean keeps_in_step(const lp_loop_case *c)
{
    lp_readings forward = lp_readings_of(&c->observed->levels[0].forward);
    double count = forward.count + c->observed->levels[0].backward.samples;
    if (count < 40 || forward.above_zero < 15)
        return FALSE;

    /* By chance, half go forwards, and those vary by 0.7 of their mean. */
    double noise = sqrt(fmax(forward.squares * forward.count / (forward.sum * forward.sum) - 1, 0));
    double leaning = fabs(forward.count / count - 0.5);
    return leaning >= fmax(0.11, 2.2 / sqrt(count)) || noise < 0.4 || noise > 1.1;
}

/* In a loop of little else than branches, most samples are just after one even if all are foreseen.
 * Then it must also be seen to be slow. */
static gboolean stand_out(const lp_loop_case *c, const choices *found)
{
    double evenly = 4.0 * found->count / c->anatomy->body.count;

    return lp_took_at_least(c, found->share, CLAMP(evenly + 0.1, 0.47, 0.6)) &&
           (evenly < 0.2 || keeps_in_step(c));
}

static gboolean explain_lost_cycles(const lp_loop_case *c, const choices *found, double bound)
{
    double lost = c->cycles - bound;

    return lost >= fmax(bound, 4.5) && lost <= 1.5 * MISPREDICTION_CYCLES * found->count &&
           lp_took_at_least(c, found->share, 0.35);
}

gboolean lp_mispredicts(const lp_loop_case *c, lp_ruling *ruling)
{
    lp_miss_rate counted = lp_miss_rate_of(c, "branch-misses", FALSE);
    if (!isnan(counted.value))
        return counts_mispredictions(c, ruling, counted);

    /* The simulated predictor is weaker than a real one, so it can only acquit. */
    if (!c->observed->loop || c->anatomy->body.has_calls || c->anatomy->body.is_obscure ||
        lp_miss_rate_of(c, "branch-misses", TRUE).high < 5)
        return FALSE;

    choices found = weigh_choices(c);
    double bound = fmax(lp_bound_cycles(c), lp_streaming_cycles(c, FALSE, FALSE));
    if (!found.hottest ||
        !(isnan(c->cycles) ? stand_out(c, &found) : explain_lost_cycles(c, &found, bound)))
        return FALSE;

    /* Without the branch, both sides run. */
    double cured = 1.3 * bound;
    ruling->culprit = found.hottest->instruction;
    ruling->speedup = (isnan(c->cycles) ? bound + MISPREDICTION_CYCLES / 2 : c->cycles) / cured;
    LP_CITE(ruling, "%.0f%% of the loop's time falls just after a branch that goes both ways",
            100 * found.share);
    lp_cite_cycles(c, ruling, cured);
    advise_on_branches(c, ruling);
    return ruling->speedup >= LP_LEAST_SPEEDUP;
}
