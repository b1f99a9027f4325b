/* Loops that are slow with all their data in the first cache. */
#include "analysis/evidence/footprint.h"
#include "analysis/evidence/math_calls.h"
#include "analysis/rules/rules.h"
#include "symbols/loops/dataflow.h"

/* The instructions that a core looks ahead. It overlaps the chains of entries shorter than that. */
#define WINDOW_INSTRUCTIONS 200.0

static gboolean is_fortran(const lp_loop_case *c)
{
    return c->build.language == LP_LANGUAGE_FORTRAN;
}

static const lp_instruction *hottest_instruction(const lp_loop_case *c)
{
    const lp_body *body = &c->anatomy->body;
    const lp_body_step *hottest = body->steps;

    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++)
        if (lp_share_at(c, step) > lp_share_at(c, hottest))
            hottest = step;
    return hottest->instruction;
}

gboolean lp_is_unoptimised(const lp_loop_case *c, lp_ruling *ruling)
{
    const lp_loop_work *work = &c->anatomy->work;
    if (!c->build.is_unoptimised || !(work->instructions > 0))
        return FALSE;

    /* Each access to the frame goes, and with it the work on its value that is done again. */
    double needless = CLAMP(2.5 * work->frame_accesses / work->instructions, 0.5, 0.85);
    ruling->culprit = hottest_instruction(c);
    ruling->speedup = 1 / (1 - needless);
    LP_CITE(ruling,
            "it was built without optimisation, and %.0f%% of its instructions go to the stack",
            100 * work->frame_accesses / work->instructions);
    LP_ADVISE(ruling, "build with -O2 or -O3; -g can stay");
    return TRUE;
}

static void advise_on_math(const lp_loop_case *c, lp_ruling *ruling, const char *function)
{
    gboolean is_one_instruction = function && strstr("floor ceil round lround fmin fmax", function);

    gboolean has_fast_math = c->build.has_fast_math || c->build.may_reorder;

    if (is_one_instruction && !c->build.is_for_one_cpu)
        LP_ADVISE(ruling, "build with -march=native%s, which makes it one instruction",
                  has_fast_math ? "" : " -ffast-math");
    else if (g_strcmp0(function, "pow") == 0)
        LP_ADVISE(ruling, "multiply out small powers, and use sqrt or cbrt for roots");
    else if (has_fast_math || c->anatomy->body.has_conditionals || !c->observed->loop)
        LP_ADVISE(ruling,
                  "move the calls to a simple loop of their own, or keep results that recur");
    else if (c->build.compiler == LP_COMPILER_LLVM)
        LP_ADVISE(ruling, "build with -ffast-math -fveclib=libmvec, which calls vector versions");
    else
        LP_ADVISE(ruling, "build with %s-ffast-math%s, which calls vector versions",
                  c->build.optimisation == 3 ? "" : "-O3 ",
                  c->build.is_for_one_cpu ? "" : " -march=native");
}

gboolean lp_calls_math(const lp_loop_case *c, lp_ruling *ruling)
{
    const double vector_gain = 4.5;
    if (!c->math_call || c->math_weight < c->time.weight)
        return FALSE;

    const char *function = lp_math_callee(c->observed, c->math_call);
    ruling->weight = c->time.weight + c->math_weight;
    ruling->culprit = c->math_call;
    ruling->speedup = ruling->weight / (c->time.weight / 3.5 + c->math_weight / vector_gain);
    LP_CITE(ruling, "%.0f%% of its time is in libm, one number at a time%s%s",
            100 * c->math_weight / ruling->weight, function ? ", such as for " : "",
            function ? function : "");
    advise_on_math(c, ruling, function);
    return TRUE;
}

/* Whether the loop changes the divisor. It is the last operand, or on x86 the only one of an
 * integer division. */
static gboolean has_fixed_divisor(const lp_loop_case *c, const lp_body_step *division)
{
    const lp_body *body = &c->anatomy->body;
    const lp_operation *operation = &division->operation;
    if (operation->kind != LP_OP_DIVIDE || operation->operand_count == 0 || !c->observed->loop)
        return FALSE;

    const lp_operand *divisor = &operation->operands[operation->operand_count - 1];
    for (unsigned i = 0; divisor->kind == LP_OPERAND_MEMORY && i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        if (lp_step_of_access(c->anatomy, access) == division)
            return access->kind == LP_ACCESS_FIXED && !access->feeder;
    }

    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++)
        if (step->operation.writes & lp_register_bit(divisor->reg))
            return FALSE;
    return !body->has_calls;
}

static void advise_on_division(const lp_loop_case *c, lp_ruling *ruling, const lp_body_step *worst)
{
    const lp_operation *operation = &worst->operation;
    gboolean is_fixed = has_fixed_divisor(c, worst);

    if (!operation->is_float && is_fixed)
        LP_ADVISE(ruling,
                  "make the divisor a constant or a power of two, or wrap with a comparison");
    else if (!operation->is_float)
        LP_ADVISE(ruling, "keep running quotients and remainders, or divide in %s",
                  operation->element_bits > 32 ? "32 bits" : "floating point");
    else if (is_fixed)
        LP_ADVISE(ruling, "take the divisor's reciprocal before the loop, and multiply by that");
    else if (operation->kind == LP_OP_SQUARE_ROOT && !operation->vector_bits &&
             c->build.sets_math_errno)
        LP_ADVISE(ruling,
                  "compare squares instead, or build with -fno-math-errno to allow vectors");
    else
        LP_ADVISE(ruling,
                  "divide once and multiply by that, or bring terms to a common denominator");
}

static gboolean is_integer_division_chain(const lp_loop_case *c)
{
    const lp_chain *chain = &c->anatomy->chain;

    return !chain->is_float && chain->divider_cycles >= 0.5 * chain->cycles && chain->cycles > 0;
}

gboolean lp_divides(const lp_loop_case *c, lp_ruling *ruling)
{
    const lp_body *body = &c->anatomy->body;
    const lp_loop_work *work = &c->anatomy->work;
    g_auto(lp_suspects) suspects = {0};
    unsigned count = 0;

    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++) {
        if (lp_divider_cycles(&step->operation) > 0) {
            lp_suspect(c, &suspects, step);
            count++;
        }
    }
    if (count == 0 || !lp_took_at_least(c, suspects.share, c->observed->loop ? 0.3 : 0.6))
        return FALSE;

    /* With one of several divisions left, or none. */
    const lp_chain *chain = &c->anatomy->chain;
    double left = has_fixed_divisor(c, suspects.hottest) ? 0 : work->divider_cycles / MAX(count, 2);
    double cycles = work->divider_cycles, rest = chain->cycles;
    if (is_integer_division_chain(c)) {
        cycles = chain->cycles;
        rest = chain->cycles - chain->divider_cycles + 3;
    }
    double cured =
        fmax(fmax(work->other_cycles, rest), fmax(left, lp_streaming_cycles(c, FALSE, FALSE)));
    if (c->observed->loop &&
        (cycles < 1.3 * cured || c->cycles > 3 * fmax(cycles, lp_bound_cycles(c))))
        return FALSE;

    ruling->culprit = suspects.hottest->instruction;
    ruling->speedup =
        c->observed->loop ? fmax(cycles, c->cycles) / cured : 1 / (1 - suspects.share / 2);
    LP_CITE(ruling, "%u %s%s %s %.0f%% of the %s", count,
            suspects.hottest->operation.kind == LP_OP_DIVIDE ? "division" : "square root",
            count > 1 ? "s" : "", count > 1 ? "take" : "takes", 100 * suspects.share,
            c->observed->loop ? "loop" : "function");
    lp_cite_cycles(c, ruling, cured);
    advise_on_division(c, ruling, suspects.hottest);
    return TRUE;
}

/* A sum in an element of an array is written there each time, lest another pointer read it. */
static gboolean stores_each_turn(const lp_loop_case *c)
{
    for (unsigned i = 0; i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        if (access->kind == LP_ACCESS_FIXED && access->stores && !access->is_in_frame)
            return TRUE;
    }
    return FALSE;
}

static void advise_on_reduction(const lp_loop_case *c, lp_ruling *ruling)
{
    const lp_chain *chain = &c->anatomy->chain;

    if (chain->accumulator || stores_each_turn(c))
        LP_ADVISE(ruling, "add up in a local variable%s, and store it after the loop",
                  chain->is_float && !c->build.may_reorder
                      ? " with an omp simd reduction, which allows reordering"
                      : "");
    else if (c->build.may_reorder || !chain->is_float || c->build.language == LP_LANGUAGE_OTHER)
        LP_ADVISE(ruling, "keep four or more partial results, and combine them after the loop");
    else
        LP_ADVISE(ruling, "allow reordering here, with a reduction clause on %s simd%s",
                  is_fortran(c) ? "!$omp" : "#pragma omp",
                  c->build.obeys_simd_directives ? "" : ", and -fopenmp-simd");
}

static const lp_body_step *division_on_chain(const lp_loop_case *c)
{
    const GPtrArray *steps = c->anatomy->chain.steps;

    for (unsigned i = 0; i < steps->len; i++)
        if (((const lp_body_step *)steps->pdata[i])->operation.kind == LP_OP_DIVIDE)
            return steps->pdata[i];
    return NULL;
}

static void describe_chain(const lp_loop_case *c, lp_ruling *ruling)
{
    const lp_chain *chain = &c->anatomy->chain;
    const lp_body_step *division = division_on_chain(c);

    if (chain->is_reduction) {
        LP_CITE(ruling, "each step of a reduction waits for the one before");
        advise_on_reduction(c, ruling);
        return;
    }

    LP_CITE(ruling, "each turn waits for the result of the one before%s",
            chain->passes_memory ? ", through memory" : "");
    LP_ADVISE(ruling, "no flag vectorises it: %s",
              division && has_fixed_divisor(c, division)
                  ? "multiply by the divisor's reciprocal, or interleave independent recurrences"
                  : "interleave several independent recurrences, or shorten this one");
}

static const lp_instruction *slowest_link(const lp_loop_case *c)
{
    const GPtrArray *steps = c->anatomy->chain.steps;
    const lp_body_step *slowest = steps->pdata[0];

    for (unsigned i = 1; i < steps->len; i++) {
        const lp_body_step *step = steps->pdata[i];
        double longer =
            lp_latency_cycles(&step->operation) - lp_latency_cycles(&slowest->operation);

        if (longer > 0 || (longer == 0 && lp_share_at(c, step) > lp_share_at(c, slowest)))
            slowest = step;
    }
    return slowest->instruction;
}

/* A reduction that may be reordered also gets vectors. */
static double unchained_cycles(const lp_loop_case *c)
{
    const lp_chain *chain = &c->anatomy->chain;
    double core = c->throughput_cycles;

    if (chain->is_reduction && !c->anatomy->body.has_conditionals && !lp_has_scattered_accesses(c))
        core = fmin(core, c->chain_cycles / lp_vector_lanes(c));
    else
        core = fmax(core, c->chain_cycles / 4);
    return fmax(core, lp_streaming_cycles(c, FALSE, FALSE));
}

gboolean lp_waits_for_itself(const lp_loop_case *c, lp_ruling *ruling)
{
    const lp_chain *chain = &c->anatomy->chain;
    const lp_body *body = &c->anatomy->body;
    if (chain->steps->len == 0 || chain->has_loads || body->has_calls || c->chain_cycles < 2 ||
        c->chain_cycles < 1.5 * c->throughput_cycles || !lp_runs_as_modelled(c))
        return FALSE;

    gboolean overlaps = c->trips[0].typical * body->count < WINDOW_INSTRUCTIONS;
    if (isnan(c->cycles) ? overlaps : c->cycles < 0.6 * c->chain_cycles)
        return FALSE;

    /* Its author has allowed reordering already, and the compiler has done what it does. */
    g_auto(lp_suspects) suspects = {0};
    for (unsigned i = 0; i < chain->steps->len; i++) {
        const lp_body_step *step = chain->steps->pdata[i];
        if (step->operation.vector_bits && step->operation.kind != LP_OP_MOVE &&
            step->operation.kind != LP_OP_SHUFFLE && step->operation.kind != LP_OP_BITS)
            return FALSE;
        lp_suspect(c, &suspects, step);
    }

    double cured = unchained_cycles(c);
    gboolean runs_at_its_pace = c->cycles < 1.3 * c->chain_cycles;
    if (!lp_took_at_least(c, suspects.share, runs_at_its_pace ? 0.2 : 0.4) ||
        c->chain_cycles < LP_LEAST_SPEEDUP * cured)
        return FALSE;

    ruling->culprit = slowest_link(c);
    ruling->speedup = fmax(c->chain_cycles, c->cycles) / cured;
    describe_chain(c, ruling);
    lp_cite_cycles(c, ruling, cured);
    return TRUE;
}
