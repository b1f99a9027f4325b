#include "symbols/loops/dataflow.h"

#include "symbols/code/flow.h"

/* A set of loads. Those beyond the 63rd share the last bit, which shows no chase. */
typedef uint64_t load_set;
enum { SHARED_BIT = 63 };

/* Enough for a value to come round through a few variables. */
enum { PASSES = 4 };

typedef struct {
    const lp_body *body;
    load_set registers[LP_OTHER_REGISTER];
    load_set *stored;                    /* by step */
    GHashTable *entering;                /* a block -> the registers on any way into it */
    load_set inwards[LP_OTHER_REGISTER]; /* the same for all ways into inner loops */
} flow;

lp_register_set lp_address_registers(const lp_operation *operation)
{
    const lp_operand *memory = lp_operation_memory(operation);

    if (!operation->loads && !operation->stores)
        return 0;
    return lp_register_bit(memory->reg) | lp_register_bit(memory->index);
}

lp_register_set lp_data_registers(const lp_operation *operation)
{
    lp_register_set data = operation->reads & ~lp_address_registers(operation);

    for (unsigned i = 0; i < operation->operand_count; i++)
        if (operation->operands[i].kind == LP_OPERAND_REGISTER && operation->operands[i].is_read)
            data |= lp_register_bit(operation->operands[i].reg);
    return data;
}

lp_register_set lp_result_registers(const lp_operation *operation)
{
    lp_register_set results = operation->writes & ~lp_address_registers(operation);

    for (unsigned i = 0; i < operation->operand_count; i++)
        if (operation->operands[i].kind == LP_OPERAND_REGISTER && operation->operands[i].is_written)
            results |= lp_register_bit(operation->operands[i].reg);
    return results;
}

static load_set loads_behind(const flow *f, lp_register_set registers)
{
    load_set loads = 0;

    for (lp_register reg = 0; reg < LP_OTHER_REGISTER; reg++)
        if (registers & lp_register_bit(reg))
            loads |= f->registers[reg];
    return loads;
}

static void set_results(flow *f, const lp_body_step *step, load_set loads)
{
    const lp_routine *routine = f->body->trace->routine;
    lp_register_set results = lp_result_registers(&step->operation);

    /* A callee's result depends on its arguments, which may be in any register that it can change.
     */
    if (step->instruction->is_call) {
        results = ~routine->decoder->kept_by_calls;
        loads = loads_behind(f, results) ? (load_set)1 << SHARED_BIT : 0;
    }

    for (lp_register reg = 0; reg < LP_OTHER_REGISTER; reg++)
        if (results & lp_register_bit(reg))
            f->registers[reg] = loads;
}

/* Returns the loads that what it reads depends on. */
static load_set follow_access(const flow *f, lp_access *access, unsigned bit)
{
    const lp_operation *operation = &f->body->steps[access->step_index].operation;
    load_set loads = access->feeder ? f->stored[access->feeder - f->body->steps] : 0;
    if (access->kind == LP_ACCESS_FIXED)
        return loads;

    load_set own = (load_set)1 << bit;
    if (access->kind == LP_ACCESS_STEPPING)
        return access->loads ? loads | own : 0;

    load_set behind = loads_behind(f, lp_address_registers(operation));
    if (f->body->loop && behind & own && bit != SHARED_BIT)
        access->kind = LP_ACCESS_CHASE;
    else if (behind && access->kind == LP_ACCESS_COMPUTED)
        access->kind = LP_ACCESS_INDIRECT;
    return access->loads ? loads | own | behind : 0;
}

static void leave_block(flow *f, const lp_instruction *within)
{
    lp_block block = lp_block_of(f->body->trace->routine, within);

    for (unsigned way = 0; way < G_N_ELEMENTS(block.next); way++) {
        const lp_instruction *next = block.next[way];
        if (!next || (f->body->loop && !lp_loop_holds(f->body->loop, next->loop)))
            continue;

        load_set *known = next->loop == f->body->loop
                              ? g_hash_table_lookup(f->entering, GUINT_TO_POINTER(next->block))
                              : f->inwards;
        if (!known)
            g_hash_table_insert(f->entering, GUINT_TO_POINTER(next->block),
                                known = g_new0(load_set, LP_OTHER_REGISTER));
        for (lp_register reg = 0; reg < LP_OTHER_REGISTER; reg++)
            known[reg] |= f->registers[reg];
    }
}

/* One that no block of the body leads to follows an inner loop, or padding. */
static void enter_block(flow *f, const lp_instruction *within)
{
    const load_set *known = g_hash_table_lookup(f->entering, GUINT_TO_POINTER(within->block));

    for (lp_register reg = 0; reg < LP_OTHER_REGISTER; reg++)
        f->registers[reg] = known ? known[reg] : f->registers[reg] | f->inwards[reg];
}

static void follow_once(flow *f, GArray *accesses)
{
    unsigned next = 0, bit = 0;

    for (unsigned i = 0; i < f->body->count; i++) {
        const lp_body_step *step = &f->body->steps[i];
        if (i == 0 || step[-1].instruction->block != step->instruction->block)
            enter_block(f, step->instruction);

        load_set loads = loads_behind(f, lp_data_registers(&step->operation));

        if (next < accesses->len && g_array_index(accesses, lp_access, next).step_index == i) {
            lp_access *access = &g_array_index(accesses, lp_access, next++);
            gboolean may_chase = access->loads && access->kind >= LP_ACCESS_COMPUTED;

            loads |= follow_access(f, access, may_chase ? bit : SHARED_BIT);
            bit = MIN(bit + may_chase, SHARED_BIT);
        }

        f->stored[i] = loads;
        set_results(f, step, loads);
        if (i + 1 == f->body->count || step[1].instruction->block != step->instruction->block)
            leave_block(f, step->instruction);
    }
}

void lp_follow_loads(const lp_body *body, GArray *accesses)
{
    g_autofree load_set *stored = g_new0(load_set, body->count + 1);
    g_autoptr(GHashTable) entering = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    flow f = {.body = body, .stored = stored, .entering = entering};

    for (unsigned pass = 0; pass < (body->loop ? PASSES : 1); pass++)
        follow_once(&f, accesses);
}

const lp_body_step *lp_first_user(const lp_body *body, const lp_body_step *step)
{
    lp_register_set results = lp_result_registers(&step->operation);

    for (step++; results && step < body->steps + body->count; step++) {
        if (step->operation.reads & results)
            return step;
        results &= ~step->operation.writes;
    }
    return NULL;
}
