#include "symbols/unwind/expression.h"

#include <dwarf.h>

enum { DEPTH = 16 };

/* Those that compilers and linkers use, as for a PLT or a realigned stack. */
static gboolean combine(unsigned atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        break;
    case DW_OP_minus:
        *left -= right;
        break;
    case DW_OP_mul:
        *left *= right;
        break;
    case DW_OP_and:
        *left &= right;
        break;
    case DW_OP_or:
        *left |= right;
        break;
    case DW_OP_shl:
        *left <<= right % 64;
        break;
    case DW_OP_shr:
        *left >>= right % 64;
        break;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        break;
    default:
        return FALSE;
    }
    return TRUE;
}

/* FALSE if the operation is not one that just pushes a value. */
static gboolean operand_of(const Dwarf_Op *op, const lp_frame_state *state, uint64_t cfa,
                           uint64_t *value)
{
    uint64_t number = op->number;
    *value = 0;
    if (op->atom == DW_OP_call_frame_cfa) {
        *value = cfa;
    } else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
        *value = op->atom - DW_OP_lit0;
    } else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
        *value = op->number;
    } else {
        if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
            number = op->atom - DW_OP_breg0;
            *value = op->number;
        } else if (op->atom == DW_OP_bregx) {
            *value = op->number2;
        } else if (op->atom != DW_OP_regx) {
            return FALSE;
        }
        if (number >= LP_MAX_REGISTERS || !(state->known >> number & 1))
            return FALSE;
        *value += state->registers[number];
    }
    return TRUE;
}

lp_step lp_evaluate_expression(const Dwarf_Op *ops, size_t count, const lp_frame_state *state,
                               uint64_t cfa, uint64_t *result)
{
    /* Nearly all have one of these two forms, which need no stack. */
    if (count == 1 && operand_of(ops, state, cfa, result))
        return LP_STEP_TAKEN;
    if (count > 1 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst &&
        (count == 2 || ops[2].atom == DW_OP_stack_value)) {
        *result = cfa + ops[1].number;
        return LP_STEP_TAKEN;
    }
    uint64_t values[DEPTH] = {0};
    unsigned depth = 0;
    for (const Dwarf_Op *op = ops; op < ops + count && op->atom != DW_OP_stack_value; op++) {
        uint64_t *top = &values[depth ? depth - 1 : 0];
        if (depth && op->atom == DW_OP_plus_uconst) {
            *top += op->number;
        } else if (depth && op->atom == DW_OP_deref) {
            if (!lp_stack_word(state, *top, top))
                return LP_STEP_OUT_OF_COPY;
        } else if (depth < DEPTH && operand_of(op, state, cfa, &values[depth])) {
            depth++;
        } else if (depth > 1 && combine(op->atom, top - 1, *top)) {
            depth--;
        } else {
            return LP_STEP_NO_RULE;
        }
    }
    *result = values[depth ? depth - 1 : 0];
    return depth ? LP_STEP_TAKEN : LP_STEP_NO_RULE;
}
