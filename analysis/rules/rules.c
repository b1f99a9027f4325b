#include "analysis/rules/rules.h"

#include "analysis/evidence/array_names.h"
#include "analysis/evidence/footprint.h"
#include "analysis/model/metrics.h"
#include "analysis/query/stand_ins.h"
#include "symbols/loops/dataflow.h"

#include <elf.h>

double lp_share_at(const lp_loop_case *c, const lp_body_step *step)
{
    return lp_observed_at(c->observed, step->instruction, c->machine->time).weight / c->time.weight;
}

void lp_suspects_clear(lp_suspects *suspects)
{
    g_clear_pointer(&suspects->counted, g_hash_table_unref);
}

static double count_once(const lp_loop_case *c, lp_suspects *suspects, const lp_body_step *step)
{
    if (!suspects->counted)
        suspects->counted = g_hash_table_new(NULL, NULL);
    if (g_hash_table_add(suspects->counted, (void *)step))
        suspects->share += lp_share_at(c, step);
    return lp_share_at(c, step);
}

static gboolean can_stall_itself(const lp_operation *operation)
{
    return operation->loads || operation->kind == LP_OP_CALL || lp_latency_cycles(operation) > 5;
}

void lp_suspect(const lp_loop_case *c, lp_suspects *suspects, const lp_body_step *step)
{
    const lp_body *body = &c->anatomy->body;
    const lp_body_step *user = lp_first_user(body, step);
    double share = count_once(c, suspects, step);

    if (user && !can_stall_itself(&user->operation))
        share += count_once(c, suspects, user);
    if (!suspects->hottest || share > suspects->hottest_share) {
        suspects->hottest = step;
        suspects->hottest_share = share;
    }
}

void lp_suspect_dependents(const lp_loop_case *c, lp_suspects *suspects, const lp_body_step *step)
{
    const lp_body *body = &c->anatomy->body;
    lp_register_set waiting = lp_result_registers(&step->operation);

    for (step++; waiting && step < body->steps + body->count; step++) {
        const lp_operation *operation = &step->operation;
        gboolean is_slow = operation->kind == LP_OP_CALL || lp_latency_cycles(operation) > 5;
        gboolean depends = lp_data_registers(operation) & waiting && !is_slow;

        waiting &= ~operation->writes;
        if (depends) {
            count_once(c, suspects, step);
            waiting |= lp_result_registers(operation);
        }
    }
}

gboolean lp_took_at_least(const lp_loop_case *c, double share, double least)
{
    return share - sqrt(fmax(share * (1 - share), 0) / c->time.samples) >= least;
}

static const lp_instruction *hottest_by(const lp_loop_case *c, const lp_profile_event *event)
{
    const lp_body *body = &c->anatomy->body;
    const lp_instruction *hottest = NULL;
    double most = 0;

    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++) {
        double weight = lp_observed_at(c->observed, step->instruction, event).weight;
        if (weight > most) {
            most = weight;
            hottest = step->instruction;
        }
    }
    return hottest;
}

static double samples_of(const lp_loop_case *c, const lp_profile_event *event)
{
    return event->source == LP_EXACT ? INFINITY : c->observed->totals[event->index].samples;
}

static lp_miss_rate rate_of(const lp_loop_case *c, const lp_profile_event *misses,
                            const lp_profile_event *instructions)
{
    const lp_tally *totals = c->observed->totals;
    if (!lp_event_is_sound(misses) || !lp_event_is_sound(instructions) ||
        misses->modes != instructions->modes || samples_of(c, instructions) < LP_LEAST_SAMPLES ||
        !(totals[instructions->index].weight > 0))
        return (lp_miss_rate){NAN, NAN, NAN, "", NULL};

    double samples = samples_of(c, misses), unit = 1000 / totals[instructions->index].weight;
    double value = unit * totals[misses->index].weight;

    /* Two standard deviations of Poisson counts; no sample at all allows for four. */
    double spread = 1 + 2 * sqrt(1 / samples + 1 / samples_of(c, instructions));
    return (lp_miss_rate){value, samples < LP_LEAST_SAMPLES ? 0 : value / spread,
                          samples > 0 ? value * spread : 4 * unit * (double)misses->period,
                          lp_provenance_prefix(misses->provenance), hottest_by(c, misses)};
}

lp_miss_rate lp_miss_rate_of(const lp_loop_case *c, const char *role, gboolean may_simulate)
{
    const lp_profile *profile = c->profile;
    lp_miss_rate counted =
        rate_of(c, lp_profile_role(profile, role), lp_profile_role(profile, "instructions"));

    if (!isnan(counted.value) || !may_simulate)
        return counted;
    return rate_of(c, lp_stand_in_event(profile, role), lp_stand_in_event(profile, "instructions"));
}

gboolean lp_runs_as_modelled(const lp_loop_case *c)
{
    double bound = lp_bound_cycles(c);

    if (isnan(c->cycles))
        return lp_streaming_cycles(c, FALSE, FALSE) < bound;

    /* A busy sibling thread takes half of the core, and the model is good to a quarter. */
    return c->cycles < 2 * 1.25 * bound;
}

static int decimals_of(double cycles)
{
    return cycles < 9.95 ? 1 : 0;
}

void lp_cite_cycles(const lp_loop_case *c, lp_ruling *ruling, double cured_cycles)
{
    if (isnan(c->cycles * c->iterations) || isnan(c->machine->cycles_per_unit))
        return;

    LP_CITE(ruling, "; %.*f cycles a turn", decimals_of(c->cycles), c->cycles);
    if (cured_cycles < c->cycles)
        LP_CITE(ruling, ", where %.*f would do", decimals_of(cured_cycles), cured_cycles);
}

const char *lp_array_words(const lp_loop_case *c, const lp_access *access)
{
    const char *name = lp_accessed_array(c, access);

    return name ? name : "an array";
}

gboolean lp_has_scattered_accesses(const lp_loop_case *c)
{
    for (unsigned i = 0; i < c->anatomy->accesses->len; i++)
        if (lp_access_at(c->anatomy, i)->kind >= LP_ACCESS_COMPUTED)
            return TRUE;
    return FALSE;
}

double lp_vector_lanes(const lp_loop_case *c)
{
    double vector_bytes = c->observed->routine->decoder->machine == EM_X86_64 ? 32 : 16;
    double element_bytes = 0;

    for (unsigned i = 0; i < c->streams->len; i++)
        if (lp_stream_at(c, i)->is_dense)
            element_bytes = fmax(element_bytes, lp_stream_at(c, i)->stride_bytes);
    return vector_bytes / (element_bytes > 0 ? fmin(element_bytes, 8) : 8);
}
