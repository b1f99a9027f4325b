#include "symbols/code/loop_widths.h"

static gboolean is_float_arithmetic(const lp_operation *operation)
{
    switch (operation->kind) {
    case LP_OP_ADD:
    case LP_OP_SUBTRACT:
    case LP_OP_MULTIPLY:
    case LP_OP_MULTIPLY_ADD:
    case LP_OP_DIVIDE:
    case LP_OP_SQUARE_ROOT:
    case LP_OP_MIN_MAX:
    case LP_OP_ARITHMETIC:
        return operation->is_float;
    default:
        return FALSE;
    }
}

/* Scalar code too copies and spills whole registers, loads constants, and sets a float's sign with
 * vector logic. On AArch64 it counts bits in a vector of eight bytes. */
static gboolean works_on_vectors(const lp_routine *routine, const lp_operation *operation)
{
    if (operation->kind == LP_OP_MOVE) {
        const lp_operand *memory = lp_operation_memory(operation);
        if (!memory || !memory->reg || memory->reg == routine->decoder->stack_pointer)
            return FALSE;
        return operation->is_gather || memory->is_scalable ||
               memory->bits >= operation->vector_bits;
    }

    if (operation->is_float)
        return operation->kind == LP_OP_COMPARE || operation->kind == LP_OP_CONVERT;

    gboolean may_count_bits = operation->kind == LP_OP_BITS || operation->kind == LP_OP_ARITHMETIC;
    return operation->kind != LP_OP_SHUFFLE && !(may_count_bits && operation->vector_bits == 64);
}

/* In a loop with floating-point arithmetic, only that decides the width. */
static void add_operation(lp_loop *loop, const lp_routine *routine, const lp_operation *operation)
{
    gboolean is_float = is_float_arithmetic(operation);

    if (is_float && !loop->is_float) {
        loop->is_float = TRUE;
        loop->vector_bits = 0;
    }
    if (is_float || (!loop->is_float && works_on_vectors(routine, operation)))
        loop->vector_bits = MAX(loop->vector_bits, operation->vector_bits);
}

/* Without an instruction for one integer, such as a minimum, x86 uses a vector's first element. */
static gboolean moves_single_elements(const lp_routine *routine, const lp_loop *loop)
{
    const lp_instruction *last = lp_routine_at(routine, loop->last);
    unsigned moved_bits = 0, element_bits = 0;

    for (const lp_instruction *at = lp_routine_at(routine, loop->start); at <= last; at++) {
        lp_operation operation = lp_routine_operation(routine, at);
        const lp_operand *memory = lp_operation_memory(&operation);
        gboolean uses_vectors =
            ((operation.reads | operation.writes) >> LP_VECTOR_REGISTER & UINT32_MAX) != 0;
        if (at->loop != loop || !uses_vectors)
            continue;

        if (memory && memory->reg && memory->reg != routine->decoder->stack_pointer)
            moved_bits =
                MAX(moved_bits, operation.is_gather ? operation.vector_bits : memory->bits);
        if (operation.kind == LP_OP_SHUFFLE ||
            (operation.kind == LP_OP_MOVE && memory && operation.vector_bits))
            return FALSE;
        if (operation.kind != LP_OP_MOVE && operation.element_bits)
            element_bits =
                element_bits ? MIN(element_bits, operation.element_bits) : operation.element_bits;
    }
    return moved_bits > 0 && moved_bits <= element_bits;
}

void lp_loops_find_widths(const lp_routine *routine)
{
    for (unsigned i = 0; i < routine->count; i++) {
        const lp_instruction *instruction = &routine->instructions[i];
        if (!instruction->loop || instruction->target)
            continue;

        lp_operation operation = lp_routine_operation(routine, instruction);
        add_operation((lp_loop *)instruction->loop, routine, &operation);
    }

    for (unsigned i = 0; i < routine->loops->len; i++) {
        lp_loop *loop = routine->loops->pdata[i];
        if (loop->vector_bits == 128 && !loop->is_float && moves_single_elements(routine, loop))
            loop->vector_bits = 0;
    }
}
