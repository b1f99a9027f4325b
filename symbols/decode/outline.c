#include "symbols/decode/outline.h"

static uint64_t target_of(const lp_operation *operation)
{
    if (!operation->operand_count)
        return 0;

    const lp_operand *last = &operation->operands[operation->operand_count - 1];
    return last->kind == LP_OPERAND_IMMEDIATE ? (uint64_t)last->value : 0;
}

lp_outline lp_outline_of(const lp_operation *operation)
{
    uint64_t target = target_of(operation);

    switch (operation->kind) {
    case LP_OP_CALL:
        return (lp_outline){.is_call = TRUE, .target = target};
    case LP_OP_BRANCH:
        return (lp_outline){.flow = LP_FLOW_BRANCH, .target = target};
    case LP_OP_JUMP:
        return (lp_outline){.flow = target ? LP_FLOW_JUMP : LP_FLOW_TABLE, .target = target};
    case LP_OP_RETURN:
    case LP_OP_TRAP:
        return (lp_outline){.flow = LP_FLOW_END};
    default:
        return (lp_outline){.flow = LP_FLOW_ON};
    }
}
