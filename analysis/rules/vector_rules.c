/* Scalar loops that vectors would speed up, and what keeps the compiler from making them. */
#include "analysis/evidence/footprint.h"
#include "analysis/evidence/streams.h"
#include "analysis/rules/rules.h"
#include "symbols/loops/induction.h"

#include <elf.h>

/* Vectors seldom gain all their width. */
#define VECTOR_EFFICIENCY 0.75

static gboolean is_counted(const lp_loop_case *c)
{
    lp_counter counter;

    return lp_find_counter(c->anatomy->body.trace, c->observed->loop, &counter);
}

static gboolean stores_in_order(const lp_loop_case *c)
{
    for (unsigned i = 0; i < c->streams->len; i++)
        if (lp_stream_at(c, i)->stores)
            return TRUE;
    return FALSE;
}

/* One that may end early, but seldom does. */
static gboolean is_long_search(const lp_loop_case *c)
{
    return c->trips[0].typical >= 500 && !stores_in_order(c) && !c->anatomy->body.has_conditionals;
}

/* Whether a vector register passes a value from one iteration to the next. */
static gboolean carries_floats(const lp_body *body)
{
    const lp_register_set vectors = (lp_register_set)UINT32_MAX << LP_VECTOR_REGISTER;
    lp_register_set written = 0, read_first = 0;

    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++) {
        read_first |= step->operation.reads & ~written;
        written |= step->operation.writes;
    }
    return (read_first & written & vectors) != 0;
}

/* No compiler could do much with the others. */
static gboolean could_be_vectors(const lp_loop_case *c)
{
    const lp_body *body = &c->anatomy->body;
    const lp_chain *chain = &c->anatomy->chain;
    if (!c->observed->loop || c->observed->loop->vector_bits || body->has_calls ||
        body->has_inner_loops || body->is_obscure || lp_has_scattered_accesses(c) ||
        c->streams->len == 0 || c->trips[0].typical < 16 || !(is_counted(c) || is_long_search(c)))
        return FALSE;

    if (body->has_conditionals && (!c->observed->loop->is_float || carries_floats(body)))
        return FALSE;

    for (unsigned i = 0; i < c->streams->len; i++)
        if (!lp_stream_at(c, i)->is_dense)
            return FALSE;
    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++) {
        const lp_operation *operation = &step->operation;
        if (operation->kind >= LP_OP_ATOMIC || operation->element_bits > 64 ||
            (operation->kind == LP_OP_DIVIDE && !operation->is_float))
            return FALSE;
    }

    /* A store to one address is a volatile's or a result's, whose order must be kept. */
    for (unsigned i = 0; i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        if (access->kind == LP_ACCESS_FIXED && access->stores && !access->is_in_frame)
            return FALSE;
        if (access->kind == LP_ACCESS_STEPPING && access->feeder && access->feeder_distance > 0)
            return FALSE;
    }
    return chain->cycles <= 1 || (chain->is_reduction && !chain->is_float);
}

static gboolean is_reloaded_in(const lp_value *value, const lp_loop *loop)
{
    for (unsigned i = 0; value && i < value->count; i++) {
        const lp_unknown *unknown = value->terms[i].unknown;
        const lp_value *source = unknown->inputs[0];

        if (unknown->kind == LP_UNKNOWN_LOADED && unknown->loop == loop &&
            !(source->count == 1 && source->terms[0].unknown->is_stack))
            return TRUE;
    }
    return FALSE;
}

static gboolean reloads_bound(const lp_loop_case *c)
{
    lp_counter counter;

    return stores_in_order(c) &&
           lp_find_counter(c->anatomy->body.trace, c->observed->loop, &counter) &&
           is_reloaded_in(counter.distance, c->observed->loop);
}

/* Constants and spills aside, a value is only loaded again if a store might have changed it. */
static gboolean reloads_value(const lp_loop_case *c)
{
    for (unsigned i = 0; stores_in_order(c) && i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        if (access->kind == LP_ACCESS_FIXED && !access->is_in_frame &&
            !lp_is_constant(access->address))
            return TRUE;
    }
    return FALSE;
}

static gboolean has_root(const lp_body *body)
{
    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++)
        if (step->operation.kind == LP_OP_SQUARE_ROOT)
            return TRUE;
    return FALSE;
}

static void explain(lp_ruling *ruling, const char *obstacle, const char *cure)
{
    if (obstacle)
        LP_CITE(ruling, ", as %s", obstacle);
    LP_ADVISE(ruling, "%s", cure);
}

static void explain_source(const lp_loop_case *c, lp_ruling *ruling)
{
    const lp_build_facts *build = &c->build;
    gboolean is_fortran = build->language == LP_LANGUAGE_FORTRAN;
    const char *no_overlap = "tell the compiler that they do not";
    if (build->language == LP_LANGUAGE_C)
        no_overlap = "declare the pointers restrict";
    else if (build->language == LP_LANGUAGE_CXX)
        no_overlap = "declare the pointers __restrict, or copy them to local variables";

    if (!is_counted(c))
        explain(ruling, "it may end at any element",
                "test a block of elements at a time, and leave between the blocks");
    else if (reloads_bound(c))
        explain(ruling, "the bound is loaded again after each store",
                "copy the bound to a local variable before the loop");
    else if (reloads_value(c))
        explain(ruling, "a store might change values that the loop reads",
                "copy those values and pointers to local variables before the loop");
    else if (has_root(&c->anatomy->body) && build->sets_math_errno)
        explain(ruling, "a square root might have to set errno", "build with -fno-math-errno");
    else if (c->anatomy->body.has_conditionals)
        explain(ruling, "it branches",
                is_fortran ? "compute both sides, and store a merge() of them"
                           : "compute both sides, and always store the one that ?: chooses");
    else if (c->streams->len > 1 && stores_in_order(c) && !is_fortran && build->vectorises)
        explain(ruling, "its arrays might overlap", no_overlap);
    else if (build->compiler == LP_COMPILER_GCC)
        explain(ruling, NULL,
                "-fopt-info-vec-missed says why; an omp simd directive overrules that");
    else
        explain(
            ruling, NULL,
            "the compiler's vectorisation report says why; an omp simd directive overrules that");
}

static void explain_obstacle(const lp_loop_case *c, lp_ruling *ruling)
{
    const lp_build_facts *build = &c->build;
    gboolean has_own_obstacle = !is_counted(c) || reloads_bound(c) || reloads_value(c) ||
                                c->anatomy->body.has_conditionals ||
                                (has_root(&c->anatomy->body) && build->sets_math_errno);

    gboolean is_held_back = build->has_flags && !build->vectorises && build->optimisation == 3;
    if (build->forbids_vectors || is_held_back) {
        explain(ruling, "a flag holds vectors back", "build without the flag that restricts them");
    } else if (build->has_flags && !build->vectorises && !has_own_obstacle) {
        LP_CITE(ruling, ", as its level of optimisation does not vectorise such loops");
        LP_ADVISE(ruling, "build with -O3");
    } else {
        explain_source(c, ruling);
        if (build->has_flags && !build->vectorises)
            LP_ADVISE(ruling, "; then build with -O3");
    }

    gboolean has_wider_vectors = c->observed->routine->decoder->machine == EM_X86_64;
    if (build->has_flags && !build->is_for_one_cpu && has_wider_vectors)
        LP_ADVISE(ruling, "; -march=native widens the vectors");
}

static const lp_body_step *hottest_work(const lp_loop_case *c)
{
    const lp_body_step *hottest = NULL;

    for (unsigned i = 0; i < c->anatomy->accesses->len; i++) {
        const lp_access *access = lp_access_at(c->anatomy, i);
        const lp_body_step *step = lp_step_of_access(c->anatomy, access);

        if (access->kind == LP_ACCESS_STEPPING &&
            (!hottest || lp_share_at(c, step) > lp_share_at(c, hottest)))
            hottest = step;
    }
    return hottest;
}

gboolean lp_is_needlessly_scalar(const lp_loop_case *c, lp_ruling *ruling)
{
    if (!could_be_vectors(c) || !lp_runs_as_modelled(c))
        return FALSE;

    /* Unless its speed shows otherwise, the data may lie further off than the loop alone suggests.
     */
    double streaming = lp_streaming_cycles(c, FALSE, FALSE);
    if (isnan(c->cycles))
        streaming = fmax(streaming, lp_streaming_cycles(c, TRUE, FALSE) / 3);

    double cycles = fmax(c->throughput_cycles, c->cycles);
    double cured = cycles / (VECTOR_EFFICIENCY * lp_vector_lanes(c));
    cured = fmax(fmax(cured, c->anatomy->work.divider_cycles / 2.2), streaming);
    if (cycles < 1.8 * cured)
        return FALSE;

    ruling->culprit = hottest_work(c)->instruction;
    ruling->speedup = cycles / cured;
    LP_CITE(ruling, "it takes one element at a time");
    explain_obstacle(c, ruling);
    lp_cite_cycles(c, ruling, NAN);
    return TRUE;
}
