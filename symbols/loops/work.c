#include "symbols/loops/work.h"

#include <math.h>

#define INSTRUCTIONS_PER_CYCLE 4.5
#define LOADS_PER_CYCLE 2.0
#define STORES_PER_CYCLE 1.3
#define FLOAT_INSTRUCTIONS_PER_CYCLE 2.0

static gboolean is_single(const lp_operation *operation)
{
    return operation->element_bits <= 32;
}

double lp_latency_cycles(const lp_operation *operation)
{
    gboolean is_float = operation->is_float;

    switch (operation->kind) {
    case LP_OP_MOVE:
        return operation->is_gather ? 15 : 0;
    case LP_OP_ADD:
    case LP_OP_SUBTRACT:
    case LP_OP_MIN_MAX:
    case LP_OP_COMPARE:
    case LP_OP_ARITHMETIC:
        return is_float ? 3.5 : 1;
    case LP_OP_MULTIPLY:
    case LP_OP_MULTIPLY_ADD:
        return is_float || operation->vector_bits ? 4 : 3;
    case LP_OP_DIVIDE:
        if (is_float)
            return is_single(operation) ? 11 : 13.5;
        return is_single(operation) ? 12 : 16;
    case LP_OP_SQUARE_ROOT:
        return is_single(operation) ? 13 : 18;
    case LP_OP_CONVERT:
        return 5;
    case LP_OP_ATOMIC:
    case LP_OP_FENCE:
        return 15;
    default:
        return 1;
    }
}

double lp_divider_cycles(const lp_operation *operation)
{
    if (operation->kind != LP_OP_DIVIDE && operation->kind != LP_OP_SQUARE_ROOT)
        return 0;
    if (!operation->is_float)
        return is_single(operation) ? 6 : 10;

    double narrow = is_single(operation) ? 3 : 4.5;
    if (operation->kind == LP_OP_SQUARE_ROOT)
        narrow *= 1.4;
    return narrow * fmax(1, 0.85 * operation->vector_bits / 128);
}

static double flops_of(const lp_operation *operation)
{
    double each = 0;

    if (operation->kind == LP_OP_MULTIPLY_ADD)
        each = 2;
    else if (operation->kind == LP_OP_ADD || operation->kind == LP_OP_SUBTRACT ||
             operation->kind == LP_OP_MULTIPLY || lp_divider_cycles(operation) > 0)
        each = 1;

    if (!operation->is_float || each == 0)
        return 0;
    if (operation->is_scalable || operation->is_masked || !operation->element_bits)
        return NAN;
    return each * MAX(operation->vector_bits / operation->element_bits, 1);
}

static void count_accesses(lp_loop_work *work, const lp_body *body, const GArray *accesses)
{
    double loads = 0, stores = 0;

    for (unsigned i = 0; i < accesses->len; i++) {
        const lp_access *access = &g_array_index(accesses, lp_access, i);
        const lp_body_step *step = &body->steps[access->step_index];
        double share = step->is_conditional ? 0.5 : 1;

        loads += share * access->loads * access->elements * (access->elements > 1 ? 2 : 1);
        stores += share * access->stores * access->elements;
        work->frame_accesses += share * access->is_in_frame;
        if (access->kind == LP_ACCESS_FIXED)
            continue;

        work->bytes += (access->loads + access->stores) * access->bytes * access->elements;

        /* A gather always has a mask, and compilers fill it. */
        gboolean is_partial = step->operation.is_masked && !step->operation.is_gather;
        if (step->is_conditional || is_partial || step->operation.is_scalable ||
            step->operation.kind == LP_OP_STRING)
            work->bytes = NAN;
    }
    work->other_cycles = fmax(loads / LOADS_PER_CYCLE, stores / STORES_PER_CYCLE);
}

lp_loop_work lp_count_work(const lp_body *body, const GArray *accesses)
{
    lp_loop_work work = {0};
    double branches = 0;

    count_accesses(&work, body, accesses);
    for (const lp_body_step *step = body->steps; step < body->steps + body->count; step++) {
        const lp_operation *operation = &step->operation;
        double share = step->is_conditional ? 0.5 : 1;
        double flops = flops_of(operation);

        work.flops += flops != 0 && step->is_conditional ? NAN : flops;
        work.instructions += share;
        work.divider_cycles += share * lp_divider_cycles(operation);
        if (operation->is_float && operation->kind != LP_OP_MOVE)
            work.float_instructions += share;
        if (operation->kind == LP_OP_BRANCH)
            branches += share;
    }

    /* A branch is issued together with its comparison. */
    work.other_cycles =
        fmax(work.other_cycles, (work.instructions - branches) / INSTRUCTIONS_PER_CYCLE);
    work.other_cycles =
        fmax(work.other_cycles, work.float_instructions / FLOAT_INSTRUCTIONS_PER_CYCLE);
    work.other_cycles = fmax(work.other_cycles, 1);

    if (body->is_obscure || body->has_calls || !body->loop)
        work.flops = work.bytes = NAN;
    return work;
}
