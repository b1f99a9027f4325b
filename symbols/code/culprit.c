#include "symbols/code/culprit.h"

/* Further back than a core retires in the few cycles that a counter's interrupt takes. */
enum { MOST_STEPS = 32 };

/* How likely a way into an instruction is to be the one that took the time. */
typedef enum {
    PADDING,
    JUMP,
    NEIGHBOUR,
    BRANCH,
    SLOW_NEIGHBOUR,
    LOOP_BRANCH,
} likelihood;

static gboolean is_always_slow(const lp_operation *operation)
{
    switch (operation->kind) {
    case LP_OP_DIVIDE:
    case LP_OP_SQUARE_ROOT:
    case LP_OP_ATOMIC:
    case LP_OP_FENCE:
    case LP_OP_STRING:
    case LP_OP_PAUSE:
    case LP_OP_SYSTEM:
        return TRUE;
    default:
        return operation->is_gather;
    }
}

static likelihood likelihood_of(const lp_routine *routine, const lp_instruction *from,
                                const lp_instruction *to, lp_blame rule)
{
    if (from->is_padding)
        return PADDING;
    if (from->flow == LP_FLOW_JUMP)
        return JUMP;
    if (from->flow == LP_FLOW_BRANCH && from->address >= to->address)
        return LOOP_BRANCH;
    if (from->flow != LP_FLOW_ON)
        return BRANCH;
    if (rule == LP_BLAME_BRANCH)
        return NEIGHBOUR;

    lp_operation operation = lp_routine_operation(routine, from);
    gboolean may_miss = rule == LP_BLAME_MEMORY && (operation.loads || operation.stores);
    return may_miss || is_always_slow(&operation) ? SLOW_NEIGHBOUR : NEIGHBOUR;
}

static gboolean is_nearer(const lp_instruction *one, const lp_instruction *other,
                          const lp_instruction *to)
{
    return ABS(one - to) < ABS(other - to);
}

static gboolean starts_block(const lp_routine *routine, const lp_instruction *instruction)
{
    return instruction == routine->instructions + instruction->block;
}

/* The instruction that most likely ran just before, or NULL. */
static const lp_instruction *previous(const lp_routine *routine, const lp_instruction *to,
                                      lp_blame rule)
{
    if (!starts_block(routine, to))
        return to - 1;

    g_autoptr(GPtrArray) ways = g_ptr_array_new();
    lp_routine_predecessors(routine, to, ways);

    const lp_instruction *best = NULL;
    likelihood highest = PADDING;
    for (unsigned i = 0; i < ways->len; i++) {
        const lp_instruction *from = ways->pdata[i];
        likelihood own = likelihood_of(routine, from, to, rule);
        if (!best || own > highest || (own == highest && is_nearer(from, best, to))) {
            best = from;
            highest = own;
        }
    }
    return best;
}

static gboolean accesses_memory(const lp_operation *operation)
{
    return operation->loads || operation->stores || operation->kind == LP_OP_PREFETCH;
}

/* A spill or a constant is nearly always in the cache. */
static gboolean seldom_misses(const lp_routine *routine, const lp_operation *operation)
{
    const lp_operand *memory = lp_operation_memory(operation);
    if (!memory || memory->index != LP_NO_REGISTER)
        return FALSE;
    return memory->reg == LP_NO_REGISTER || memory->reg == routine->decoder->stack_pointer;
}

static const lp_instruction *latest_access(const lp_routine *routine, const lp_instruction *sampled)
{
    const lp_instruction *unlikely = NULL, *at = sampled;

    for (unsigned step = 0; step < MOST_STEPS; step++) {
        if (!(at = previous(routine, at, LP_BLAME_MEMORY)))
            break;

        lp_operation operation = lp_routine_operation(routine, at);
        /* The miss was in the callee, which has just returned. */
        if (operation.kind == LP_OP_CALL)
            return unlikely ? unlikely : at;
        if (!accesses_memory(&operation))
            continue;
        if (!seldom_misses(routine, &operation))
            return at;
        if (!unlikely)
            unlikely = at;
    }
    return unlikely;
}

static const lp_instruction *latest_branch(const lp_routine *routine, const lp_instruction *sampled)
{
    const lp_instruction *at = sampled;

    for (unsigned step = 0; step < MOST_STEPS; step++) {
        if (!(at = previous(routine, at, LP_BLAME_BRANCH)))
            break;
        if (at->flow == LP_FLOW_BRANCH || at->flow == LP_FLOW_TABLE || at->is_call)
            return at;
    }
    return NULL;
}

/* Whether it is done within a cycle of the older ones. */
static gboolean cannot_stall(const lp_routine *routine, const lp_operation *operation)
{
    switch (operation->kind) {
    case LP_OP_NOP:
    case LP_OP_MOVE:
    case LP_OP_ADDRESS:
    case LP_OP_JUMP:
        break;
    case LP_OP_ADD:
    case LP_OP_SUBTRACT:
    case LP_OP_SHIFT_LEFT:
    case LP_OP_BITS:
    case LP_OP_COMPARE:
        if (operation->is_float)
            return FALSE;
        break;
    default:
        return FALSE;
    }
    return !operation->loads && (!operation->stores || seldom_misses(routine, operation));
}

/* After a misprediction the pipeline is empty, and the first instruction of the right path holds up
 * retirement until it has been fetched. If it cannot stall by itself, that is the branch's time. */
static const lp_instruction *latest_stall(const lp_routine *routine, const lp_instruction *sampled)
{
    const lp_instruction *before = previous(routine, sampled, LP_BLAME_PREVIOUS);
    if (!before || !starts_block(routine, before))
        return before;

    const lp_instruction *branch = previous(routine, before, LP_BLAME_PREVIOUS);
    gboolean is_choice = branch && branch->block != before->block &&
                         (branch->flow == LP_FLOW_BRANCH || branch->flow == LP_FLOW_TABLE);
    lp_operation operation = lp_routine_operation(routine, before);
    return is_choice && cannot_stall(routine, &operation) ? branch : before;
}

const lp_instruction *lp_find_culprit(const lp_routine *routine, const lp_instruction *sampled,
                                      lp_blame rule)
{
    /* A copy or fill is interrupted midway, and then goes on at its own address. */
    if (rule != LP_BLAME_BRANCH && lp_routine_operation(routine, sampled).kind == LP_OP_STRING)
        return sampled;

    const lp_instruction *found = NULL;
    if (rule == LP_BLAME_MEMORY)
        found = latest_access(routine, sampled);
    else if (rule == LP_BLAME_BRANCH)
        found = latest_branch(routine, sampled);
    return found ? found : latest_stall(routine, sampled);
}
