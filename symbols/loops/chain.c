#include "symbols/loops/chain.h"

#include "symbols/loops/dataflow.h"
#include "symbols/loops/work.h"

/* The loop is run on paper, on a core without limits, until the slowest chain stands out. */
enum { ITERATIONS = 32, SETTLED = 16, NONE = -1 };

typedef enum { BY_DATA, BY_ADDRESS, BY_MEMORY } link_kind;

/* A step in one iteration. */
typedef struct {
    double done;
    int awaited; /* the index of the run that it had to wait for */
    link_kind link;
    lp_register reg; /* through which, unless it is by memory */
} run;

typedef struct {
    const lp_body *body;
    const lp_access **accesses; /* by step */
    run *runs;                  /* by iteration, then by step */
    int writers[LP_OTHER_REGISTER];
} schedule;

static void await(const schedule *s, run *own, int other, double delay, link_kind link,
                  lp_register reg)
{
    if (other != NONE && s->runs[other].done + delay > own->done)
        *own = (run){s->runs[other].done + delay, other, link, reg};
}

static void run_step(schedule *s, unsigned iteration, unsigned index)
{
    const lp_body_step *step = &s->body->steps[index];
    const lp_operation *operation = &step->operation;
    const lp_access *access = s->accesses[index];
    int at = (int)(iteration * s->body->count + index);
    lp_register_set data = lp_data_registers(operation);
    lp_register_set address = operation->loads ? lp_address_registers(operation) : 0;
    run own = {.awaited = NONE};

    for (lp_register reg = 0; reg < LP_OTHER_REGISTER; reg++) {
        if (data & lp_register_bit(reg))
            await(s, &own, s->writers[reg], 0, BY_DATA, reg);
        if (address & lp_register_bit(reg))
            await(s, &own, s->writers[reg], LP_LOAD_CYCLES, BY_ADDRESS, reg);
    }
    if (access && access->feeder && iteration >= access->feeder_distance) {
        unsigned stored = (iteration - access->feeder_distance) * s->body->count +
                          (access->feeder - s->body->steps);
        await(s, &own, (int)stored, LP_LOAD_CYCLES, BY_MEMORY, LP_NO_REGISTER);
    }

    own.done += lp_latency_cycles(operation);
    s->runs[at] = step->is_conditional ? (run){.awaited = NONE} : own;

    /* x87's stack is one register here, which would make a chain of all that uses it. */
    lp_register_set results = lp_result_registers(operation) & ~lp_register_bit(LP_X87_REGISTER);
    if (step->instruction->is_call)
        results = ~s->body->trace->routine->decoder->kept_by_calls;
    for (lp_register reg = 0; reg < LP_OTHER_REGISTER; reg++)
        if (results & lp_register_bit(reg))
            s->writers[reg] = step->is_conditional || step->instruction->is_call ? NONE : at;
}

static double pace_of(const schedule *s, unsigned index)
{
    unsigned count = s->body->count;
    double gained = s->runs[(ITERATIONS - 1) * count + index].done -
                    s->runs[(SETTLED - 1) * count + index].done;

    return gained / (ITERATIONS - SETTLED);
}

/* Such as an addition, by what it does with the value that comes along the chain; or LP_OP_MOVE. */
static lp_operation_kind combination_of(const lp_operation *operation, const run *own)
{
    if (operation->kind == LP_OP_SUBTRACT)
        return LP_OP_ADD;
    if (operation->kind != LP_OP_MULTIPLY_ADD)
        return operation->kind;

    const lp_operand *addend = &operation->operands[operation->addend];
    gboolean is_added =
        own->link == BY_MEMORY ? addend->kind == LP_OPERAND_MEMORY : addend->reg == own->reg;
    return is_added ? LP_OP_ADD : LP_OP_MULTIPLY_ADD;
}

/* Marks the steps of the chain that ends in a step, and says what it is like. */
static void walk_back(const schedule *s, unsigned last, gboolean *is_on_chain, lp_chain *chain)
{
    unsigned count = s->body->count, kinds = 0;

    for (int at = (int)((ITERATIONS - 1) * count + last); at != NONE; at = s->runs[at].awaited) {
        unsigned index = at % count, iteration = at / count;
        if (iteration >= ITERATIONS - 4 || iteration < 4)
            continue;

        const lp_operation *operation = &s->body->steps[index].operation;
        lp_operation_kind kind = combination_of(operation, &s->runs[at]);
        if (kind != LP_OP_MOVE)
            kinds |= 1U << kind;
        chain->is_float |= operation->is_float && kind != LP_OP_MOVE;
        chain->has_loads |= s->runs[at].link == BY_ADDRESS;
        if (s->runs[at].link == BY_MEMORY) {
            chain->passes_memory |= s->accesses[index]->feeder_distance > 0;
            if (s->accesses[index]->kind == LP_ACCESS_FIXED && !s->accesses[index]->is_in_frame)
                chain->accumulator = s->accesses[index];
        }
        if (!is_on_chain[index] && lp_divider_cycles(operation) > 0)
            chain->divider_cycles += lp_latency_cycles(operation);
        is_on_chain[index] = TRUE;
    }

    chain->is_reduction =
        !chain->has_loads &&
        (kinds == 1U << LP_OP_ADD || kinds == 1U << LP_OP_MULTIPLY || kinds == 1U << LP_OP_MIN_MAX);
}

/* Whether the values on the way are needed, as in a running sum. */
static gboolean has_other_users(const schedule *s, const gboolean *is_on_chain)
{
    lp_register_set live = 0;

    for (unsigned i = 0; i < 2 * s->body->count; i++) {
        unsigned index = i % s->body->count;
        const lp_operation *operation = &s->body->steps[index].operation;
        const lp_access *access = s->accesses[index];
        gboolean reads_chain = (lp_data_registers(operation) & live) != 0;

        if (reads_chain && operation->stores && access->kind != LP_ACCESS_FIXED)
            return TRUE;
        if (reads_chain && !is_on_chain[index] && operation->kind != LP_OP_MOVE)
            return TRUE;

        lp_register_set results =
            lp_result_registers(operation) & ~lp_register_bit(LP_FLAGS_REGISTER);
        live = is_on_chain[index] || reads_chain ? live | results : live & ~results;
    }
    return FALSE;
}

lp_chain lp_find_chain(const lp_body *body, const GArray *accesses)
{
    lp_chain chain = {.steps = g_ptr_array_new()};
    if (!body->loop || body->has_inner_loops || body->is_obscure || body->count == 0)
        return chain;

    g_autofree const lp_access **by_step = g_new0(const lp_access *, body->count);
    g_autofree run *runs = g_new0(run, ITERATIONS * body->count);
    schedule s = {.body = body, .accesses = by_step, .runs = runs};
    for (unsigned i = 0; i < accesses->len; i++)
        by_step[g_array_index(accesses, lp_access, i).step_index] =
            &g_array_index(accesses, lp_access, i);
    for (lp_register reg = 0; reg < LP_OTHER_REGISTER; reg++)
        s.writers[reg] = NONE;

    for (unsigned iteration = 0; iteration < ITERATIONS; iteration++)
        for (unsigned i = 0; i < body->count; i++)
            run_step(&s, iteration, i);

    unsigned slowest = 0;
    for (unsigned i = 1; i < body->count; i++)
        if (pace_of(&s, i) > pace_of(&s, slowest))
            slowest = i;
    chain.cycles = pace_of(&s, slowest);

    g_autofree gboolean *is_on_chain = g_new0(gboolean, body->count);
    walk_back(&s, slowest, is_on_chain, &chain);
    chain.is_reduction = chain.is_reduction && !has_other_users(&s, is_on_chain);
    for (unsigned i = 0; i < body->count; i++)
        if (is_on_chain[i])
            g_ptr_array_add(chain.steps, &body->steps[i]);
    return chain;
}

void lp_chain_clear(lp_chain *chain)
{
    g_clear_pointer(&chain->steps, g_ptr_array_unref);
}
