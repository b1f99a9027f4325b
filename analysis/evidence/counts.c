#include "analysis/evidence/counts.h"

#include "analysis/query/stand_ins.h"
#include "symbols/code/flow.h"
#include "symbols/loops/induction.h"

/* The largest of so many readings is within 5% of the whole in 19 runs of 20. */
enum { LEAST_LEFT_READINGS = 60, LEAST_WHOLE_READINGS = 5 };
enum { LEAST_ADVANCES = 15, LEAST_INSTRUCTION_SAMPLES = 100 };

static double mean_of(lp_readings r)
{
    return r.sum / r.count;
}

static double variance_of(lp_readings r)
{
    return fmax(r.squares / r.count - mean_of(r) * mean_of(r), 0);
}

/* A long entry gets more samples than a short one, which the harmonic mean undoes. */
static lp_trips trips_from_whole(lp_readings whole)
{
    lp_trips trips = {NAN, mean_of(whole)};
    double inverse = whole.inverses / whole.count;
    double spread =
        sqrt(fmax(whole.inverse_squares / whole.count - inverse * inverse, 0)) / inverse;

    /* In short entries much of the time is that of starting them. */
    gboolean is_steady = spread < 0.02;
    gboolean is_sure = spread / sqrt(whole.count) < 0.02 && spread < 1 && 1 / inverse >= 20;
    if (whole.count >= LEAST_WHOLE_READINGS && (is_steady || (is_sure && whole.count >= 50)))
        trips.exact = 1 / inverse;
    return trips;
}

/* Whether all entries may be equally long, and the readings may reach their start. */
static gboolean shows_whole_entries(const lp_trace *trace, const lp_loop *loop,
                                    const lp_level_readings *read)
{
    lp_counter counter;
    if (!lp_find_counter(trace, loop, &counter))
        return FALSE;

    /* A window of time, or a recording that began late, may hold only the end of one long entry. */
    if (read->forward.samples > 0 && read->backward.samples == 0)
        return FALSE;

    /* A distance of 32 bits is read with its sign. */
    double step = lp_is_constant(counter.step) ? fabs((double)counter.step->constant) : 1;
    if (counter.bits == 32 && read->left.peak * step > 0.9 * INT32_MAX)
        return FALSE;

    for (const lp_loop *outer = loop->parent; outer; outer = outer->parent)
        if (!lp_is_fixed_in(trace, counter.first_distance, outer))
            return FALSE;
    return TRUE;
}

/* If all entries are equally long, what is left is spread evenly from 1 to their length, or leans
 * to the start, where the caches are cold. Shorter entries among them make it lean to the end. */
static lp_trips trips_from_left(lp_readings left, gboolean may_be_steady)
{
    double whole = left.largest + floor(left.largest / left.count);
    double leaning = (mean_of(left) - 0.5) / whole - 0.5;
    gboolean is_steady = leaning > -0.02 - 0.6 / sqrt(left.count);

    if (may_be_steady && is_steady && left.count >= LEAST_LEFT_READINGS)
        return (lp_trips){whole, whole};
    return (lp_trips){NAN, is_steady ? whole : 2 * mean_of(left) - 1};
}

/* Without a bound, an entry is as long as the counter gets between two new starts. */
static lp_trips trips_from_advances(const lp_level_readings *read)
{
    lp_readings forward = lp_readings_of(&read->forward);

    if (forward.above_zero < LEAST_ADVANCES)
        return (lp_trips){NAN, NAN};
    return (lp_trips){NAN, fmax(forward.largest, forward.sum / (read->backward.samples + 1))};
}

void lp_count_trips(lp_loop_case *c)
{
    const lp_trace *trace = c->anatomy->body.trace;

    for (unsigned level = 0; level < LP_GAUGE_LEVELS; level++) {
        const lp_loop *loop = lp_loop_at_level(c, level);
        const lp_level_readings *read = &c->observed->levels[level];
        double fixed = loop ? (double)lp_fixed_trips(trace, loop) : 0;

        if (fixed > 0)
            c->trips[level] = (lp_trips){fixed, fixed};
        else if (loop && read->whole.samples > 0 && read->whole.samples * 4 >= read->left.samples)
            c->trips[level] = trips_from_whole(lp_readings_of(&read->whole));
        else if (loop && read->left.samples > 0)
            c->trips[level] = trips_from_left(lp_readings_of(&read->left),
                                              shows_whole_entries(trace, loop, read));
        else
            c->trips[level] = trips_from_advances(read);
    }
}

static double simulated_iterations(const lp_loop_case *c)
{
    const lp_profile_event *instructions = lp_stand_in_event(c->profile, "instructions");
    const lp_instruction *header =
        lp_traced_loop_of(c->anatomy->body.trace, c->observed->loop)->header;
    double count = lp_observed_at(c->observed, header, instructions).weight;

    gboolean did_other_work = c->time.mismatched > 0.05 * c->time.weight;
    return count > 0 && !did_other_work && c->profile->repeats == 1 ? count : NAN;
}

/* A sample may land a few instructions late, so the loop must hold little else than what each
 * iteration runs. */
static double counted_iterations(const lp_loop_case *c)
{
    const lp_profile_event *instructions = lp_profile_role(c->profile, "instructions");
    const lp_routine *routine = c->observed->routine;
    const lp_body *body = &c->anatomy->body;
    if (!instructions || instructions->throttled_ns > 0 || body->has_calls || body->has_inner_loops)
        return NAN;

    lp_tally always = {0};
    double length = 0;
    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++) {
        gboolean starts_block =
            step == body->steps || step[-1].instruction->block != step->instruction->block;
        if (step->is_conditional || !starts_block)
            continue;

        lp_block block = lp_block_of(routine, step->instruction);
        for (const lp_instruction *at = block.first; at <= block.last; at++, length++) {
            lp_tally own = lp_observed_at(c->observed, at, instructions);
            lp_tally_join(&always, &own);
        }
    }

    gboolean is_most = always.weight >= 0.7 * c->observed->totals[instructions->index].weight;
    return is_most && always.samples >= LEAST_INSTRUCTION_SAMPLES ? always.weight / length : NAN;
}

/* The time in a loop and in all its inner loops, before any scaling. */
static double nest_weight(const lp_loop_case *c, const lp_loop *outer)
{
    double weight = 0;

    for (unsigned i = 0; i < c->observed->routine->loops->len; i++) {
        const lp_loop *loop = c->observed->routine->loops->pdata[i];
        const lp_observed_loop *observed = g_hash_table_lookup(c->slice->by_loop, loop);

        if (observed && lp_loop_holds(outer, loop))
            weight += observed->totals[c->machine->time->index].weight;
    }
    return weight;
}

/* The loop's iterations in one iteration of the loop at that level; or NAN. */
static double iterations_within(const lp_loop_case *c, unsigned outer_level, gboolean is_rough)
{
    double iterations = 1;

    for (unsigned level = 0; level < outer_level; level++) {
        const lp_loop *loop = lp_loop_at_level(c, level);
        const lp_observed_loop *parent = g_hash_table_lookup(c->slice->by_loop, loop->parent);
        double own = nest_weight(c, loop);
        double siblings = nest_weight(c, loop->parent) - own -
                          (parent ? parent->totals[c->machine->time->index].weight : 0);

        /* A guard against empty rows seldom skips one, and that only makes the loop look faster. */
        lp_entering entering = lp_entering_of(c->anatomy->body.trace, loop);
        gboolean may_be_skipped = entering == LP_ENTERED_SOMETIMES ||
                                  (entering == LP_ENTERED_OR_OTHER && siblings > 0.05 * own);
        gboolean is_guarded = is_rough && level == 0 && siblings <= 0.05 * own;
        if (may_be_skipped && !is_guarded)
            return NAN;
        iterations *= is_rough ? c->trips[level].typical : c->trips[level].exact;
    }
    return iterations;
}

/* The most cycles that an iteration can be believed to take. */
static double slowest_cycles(const lp_loop_case *c)
{
    double cycles = 4 * lp_bound_cycles(c);

    for (unsigned i = 0; i < c->streams->len; i++) {
        const lp_stream *stream = lp_stream_at(c, i);
        double each = stream->is_dense ? 4 * c->machine->streaming_cycles[stream->farthest] : 200;
        cycles += isnan(stream->lines) ? INFINITY : each * stream->lines;
    }
    for (unsigned i = 0; i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        if (access->kind >= LP_ACCESS_COMPUTED || (access->stores && c->observed->has_threads))
            return INFINITY;
    }
    return c->anatomy->body.has_conditionals ? cycles + 30 : cycles;
}

/* Counting in whole iterations adds up to a quarter to the variance. */
static double noise_of(lp_readings advances)
{
    return sqrt(fmax(variance_of(advances) - 0.25, 0)) / mean_of(advances);
}

/* If an entry lasts a little less than the sampling period, its counter seems to creep forwards.
 * The small rest that is then read has all the noise of the whole, and makes the loop look slow. */
static gboolean may_be_aliased(const lp_loop_case *c, unsigned level, double inner_iterations)
{
    lp_readings forward = lp_readings_of(&c->observed->levels[level].forward);
    double advance = mean_of(forward);
    double period_cycles = forward.event / forward.count * c->machine->usual_cycles_per_unit;
    double cycles = period_cycles / (advance * inner_iterations) * c->time.weight /
                    nest_weight(c, lp_loop_at_level(c, level));

    double cycles_if_aliased = cycles * advance / (advance + c->trips[level].typical);
    if (cycles_if_aliased < 0.5 * lp_bound_cycles(c))
        return FALSE;

    /* That noise often turns the rest negative. */
    double backward = c->observed->levels[level].backward.samples;
    double expected = (forward.count + backward) * advance / c->trips[level].typical;
    if (forward.above_zero < 5 * backward || backward > 1.3 * expected + 3 * sqrt(expected) + 2)
        return TRUE;

    /* Branches that are predicted run steadily enough for it, and those that are not as slowly. */
    return cycles > slowest_cycles(c) ||
           (c->anatomy->body.has_conditionals && noise_of(forward) > 0.3);
}

static double read_iterations_at(const lp_loop_case *c, unsigned level, gboolean is_rough)
{
    const lp_loop *loop = lp_loop_at_level(c, level);
    if (!loop || lp_traced_loop_of(c->anatomy->body.trace, loop)->has_calls)
        return NAN;

    lp_readings forward = lp_readings_of(&c->observed->levels[level].forward);
    double backward = c->observed->levels[level].backward.samples;
    double error = sqrt(variance_of(forward) / forward.count) / mean_of(forward);

    /* The longer advances are the ones that a new entry cuts off. */
    gboolean is_biased = forward.above_zero < 5 * backward && !(noise_of(forward) < 0.15);
    if (forward.above_zero < LEAST_ADVANCES || is_biased || !(error < (is_rough ? 0.15 : 0.04)))
        return NAN;

    double inner_iterations = iterations_within(c, level, is_rough);
    if (isnan(inner_iterations) || may_be_aliased(c, level, inner_iterations))
        return NAN;

    /* Samples follow each other only while the event is on a counter. */
    if (lp_profile_multiplexed(c->machine->time))
        return NAN;
    return forward.sum / forward.event * nest_weight(c, loop) * inner_iterations;
}

/* The outermost level is entered anew least often. */
static double read_iterations(const lp_loop_case *c, gboolean is_rough)
{
    for (unsigned level = LP_GAUGE_LEVELS; level-- > 0 && c->machine->time;) {
        double iterations = read_iterations_at(c, level, is_rough);
        if (!isnan(iterations))
            return iterations;
    }
    return NAN;
}

void lp_count_iterations(lp_loop_case *c)
{
    c->iterations = c->cycles = NAN;
    if (!c->observed->loop || c->anatomy->body.is_obscure)
        return;

    c->iterations = simulated_iterations(c);
    if (isnan(c->iterations))
        c->iterations = counted_iterations(c);
    if (isnan(c->iterations))
        c->iterations = read_iterations(c, FALSE);

    double iterations = isnan(c->iterations) ? read_iterations(c, TRUE) : c->iterations;
    if (c->time.samples >= LP_FEWEST_SAMPLES)
        c->cycles = c->time.weight * c->machine->usual_cycles_per_unit / iterations;
}
