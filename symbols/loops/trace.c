#include "symbols/loops/trace.h"

#include "symbols/code/flow.h"
#include "symbols/decode/operands.h"

/* It takes about 500 bytes for each. */
enum { MOST_INSTRUCTIONS = 30000 };

/* What a loop changes, which must be known before its first instruction is traced. */
typedef struct {
    lp_register_set registers;
    GArray *frame_stores; /* of lp_operand */
    GPtrArray *carried;   /* of lp_unknown, by location; NULL where there is none */
} changes;

typedef struct {
    lp_trace *trace;
    lp_interpreter interpreter;
    GHashTable *changes; /* by lp_loop */
    lp_state **pending;  /* by block: what the ways into it so far agree on */
    gboolean *is_done;   /* by block */
} tracer;

static void free_changes(void *data)
{
    changes *own = data;

    g_array_unref(own->frame_stores);
    g_ptr_array_unref(own->carried);
    g_free(own);
}

static void free_traced_loop(void *data)
{
    lp_traced_loop *loop = data;

    g_array_unref(loop->exits);
    g_hash_table_unref(loop->stored);
    g_free(loop);
}

static void add_loop(const tracer *t, const lp_loop *loop)
{
    lp_traced_loop *traced = g_new0(lp_traced_loop, 1);
    traced->exits = g_array_new(FALSE, FALSE, sizeof(lp_exit));
    traced->stored = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(t->trace->loops, (void *)loop, traced);

    changes *own = g_new0(changes, 1);
    own->frame_stores = g_array_new(FALSE, FALSE, sizeof(lp_operand));
    own->carried = g_ptr_array_new();
    g_hash_table_insert(t->changes, (void *)loop, own);
}

static void note_changes(const tracer *t, const lp_instruction *instruction)
{
    const lp_routine *routine = t->trace->routine;
    lp_operation operation = lp_routine_operation(routine, instruction);
    const lp_operand *memory = lp_operation_memory(&operation);
    gboolean may_spill = operation.stores && !memory->index &&
                         (memory->reg == routine->decoder->stack_pointer ||
                          memory->reg == routine->decoder->frame_pointer);

    for (const lp_loop *loop = instruction->loop; loop; loop = loop->parent) {
        changes *own = g_hash_table_lookup(t->changes, loop);
        own->registers |= lp_changed_registers(routine, &operation);
        if (may_spill)
            g_array_append_vals(own->frame_stores, memory, 1);

        lp_traced_loop *traced = lp_traced_loop_of(t->trace, loop);
        traced->has_calls |= instruction->is_call;
        traced->is_tangled |= instruction->flow == LP_FLOW_TABLE;
    }
}

static void carry(const tracer *t, const lp_loop *loop, lp_state *state, unsigned location)
{
    changes *own = g_hash_table_lookup(t->changes, loop);
    if (location < own->carried->len && own->carried->pdata[location])
        return;

    lp_unknown *carried = lp_unknown_new(
        t->trace->values,
        (lp_unknown){.kind = LP_UNKNOWN_CARRIED, .loop = loop, .inputs = {state->at[location]}});
    g_ptr_array_set_size(own->carried, (int)MAX(own->carried->len, location + 1));
    own->carried->pdata[location] = carried;
    state->at[location] = lp_value_of(t->trace->values, carried);
}

static void carry_slots(const tracer *t, const lp_instruction *header, const lp_loop *loop,
                        lp_state *state, lp_operand memory)
{
    for (unsigned bits = 0; bits < MAX(memory.bits, 1); bits += 64, memory.value += 8) {
        const lp_value *address = lp_address_value(&t->interpreter, state, &memory, header);
        gboolean is_known = g_hash_table_contains(t->interpreter.slots, address);

        /* A spilled vector is no counter, unless a counter has been there before. */
        unsigned slot = is_known || memory.bits <= 128 ? lp_slot_at(&t->interpreter, address) : 0;
        if (slot)
            carry(t, loop, state, slot);
    }
}

static void begin_loop(const tracer *t, const lp_loop *loop, const lp_instruction *header,
                       lp_state *state)
{
    const changes *own = g_hash_table_lookup(t->changes, loop);
    lp_register stack_pointer = t->trace->routine->decoder->stack_pointer;

    lp_traced_loop_of(t->trace, loop)->header = header;
    state->flags = (lp_comparison){0};
    if (!loop->parent || !state->decisions)
        state->decisions = lp_value_of(
            t->trace->values, lp_unknown_new(t->trace->values, (lp_unknown){.loop = loop->parent}));

    for (lp_register reg = LP_GENERAL_REGISTER; lp_is_general_register(reg); reg++) {
        if (!state->at[lp_location_of(reg)]) {
            lp_unknown outside = {.loop = loop->parent, .is_stack = reg == stack_pointer};
            state->at[lp_location_of(reg)] =
                lp_value_of(t->trace->values, lp_unknown_new(t->trace->values, outside));
        }
        if (own->registers & lp_register_bit(reg) && reg != stack_pointer)
            carry(t, loop, state, lp_location_of(reg));
    }
    for (unsigned i = 0; i < own->frame_stores->len; i++)
        carry_slots(t, header, loop, state, g_array_index(own->frame_stores, lp_operand, i));
}

/* From the outermost inwards, as one block may begin several. */
static void begin_loops(const tracer *t, const lp_instruction *first, lp_state *state)
{
    for (unsigned depth = 1; first->loop && depth <= first->loop->depth; depth++) {
        const lp_loop *loop = first->loop;
        while (loop->depth > depth)
            loop = loop->parent;
        if (!lp_traced_loop_of(t->trace, loop)->header)
            begin_loop(t, loop, first, state);
    }
}

static void close_loop(const tracer *t, const lp_instruction *header, const lp_state *state)
{
    if (!header->loop)
        return;

    lp_traced_loop *traced = lp_traced_loop_of(t->trace, header->loop);
    traced->is_tangled |= traced->header != header;

    const changes *own = g_hash_table_lookup(t->changes, header->loop);
    for (unsigned location = 0; location < own->carried->len; location++) {
        lp_unknown *carried = own->carried->pdata[location];
        if (!carried)
            continue;

        const lp_value *next = state->at[location];
        carried->is_unsteady |= !next || (carried->inputs[1] && carried->inputs[1] != next);
        carried->inputs[1] = next;
    }
}

static const lp_value *value_from(const tracer *t, lp_unknown model)
{
    for (unsigned i = 0; i < (model.kind == LP_UNKNOWN_CHOSEN ? 3 : 2); i++)
        if (!model.inputs[i])
            return NULL;
    return lp_value_of(t->trace->values, lp_unknown_new(t->trace->values, model));
}

static const lp_value *both_decisions(const tracer *t, const lp_loop *loop, const lp_value *one,
                                      const lp_value *other)
{
    if (one == other)
        return one;
    return value_from(
        t, (lp_unknown){.kind = LP_UNKNOWN_COMPUTED, .loop = loop, .inputs = {one, other}});
}

/* Where the ways differ, a value still steps if they are always chosen alike, as for the remainder
 * of an unrolled loop. */
static void join_states(const tracer *t, const lp_loop *loop, lp_state *known,
                        const lp_state *other)
{
    known->decisions = loop ? both_decisions(t, loop, known->decisions, other->decisions) : NULL;

    for (unsigned location = 0; location < LP_LOCATIONS; location++) {
        lp_unknown chosen = {
            .kind = LP_UNKNOWN_CHOSEN,
            .loop = loop,
            .inputs = {known->at[location], other->at[location], known->decisions}};
        if (known->at[location] != other->at[location])
            known->at[location] = location < LP_GENERAL_REGISTERS ? value_from(t, chosen) : NULL;
    }
    if (known->flags.inputs != other->flags.inputs)
        known->flags = (lp_comparison){0};
}

static void pass_on(const tracer *t, const lp_instruction *from, const lp_instruction *to,
                    const lp_state *state)
{
    if (t->is_done[to->block]) {
        close_loop(t, to, state);
        return;
    }

    for (const lp_loop *loop = to->loop; loop && !lp_loop_holds(loop, from->loop);
         loop = loop->parent) {
        lp_traced_loop *entered = lp_traced_loop_of(t->trace, loop);
        entered->is_tangled |= entered->header != NULL;
    }

    lp_state *known = t->pending[to->block];
    if (!known) {
        t->pending[to->block] = g_new(lp_state, 1);
        *t->pending[to->block] = *state;
        return;
    }

    const lp_loop *shared = to->loop;
    while (shared && !lp_loop_holds(shared, from->loop))
        shared = shared->parent;
    join_states(t, shared, known, state);
}

static lp_relation signed_relation(lp_relation relation, gboolean has_carry)
{
    if (relation == LP_IF_NEGATIVE)
        return LP_IF_LESS;
    if (relation == LP_IF_NOT_NEGATIVE)
        return LP_IF_GREATER_OR_EQUAL;
    if (relation >= LP_IF_BELOW && relation <= LP_IF_ABOVE_OR_EQUAL)
        return has_carry ? relation - LP_IF_BELOW + LP_IF_LESS : LP_IF_OTHER;
    return relation;
}

static lp_relation opposite_of(lp_relation relation)
{
    static const lp_relation opposites[][2] = {{LP_IF_EQUAL, LP_IF_NOT_EQUAL},
                                               {LP_IF_LESS, LP_IF_GREATER_OR_EQUAL},
                                               {LP_IF_GREATER, LP_IF_LESS_OR_EQUAL}};

    for (size_t i = 0; i < G_N_ELEMENTS(opposites); i++)
        for (unsigned side = 0; side < 2; side++)
            if (opposites[i][side] == relation)
                return opposites[i][!side];
    return LP_IF_OTHER;
}

/* The comparison that a branch decides by, with the relation under which it is taken. */
static lp_comparison test_of(const tracer *t, const lp_instruction *branch, lp_state *state)
{
    lp_operation operation = lp_routine_operation(t->trace->routine, branch);
    lp_comparison test = state->flags;

    if (lp_is_general_register(operation.operands[0].reg)) { /* cbz, tbz */
        const lp_operand *tested = operation.operands;
        const lp_value *value = lp_register_value(&t->interpreter, state, tested->reg, branch);
        test = (lp_comparison){.difference = value, .inputs = value, .bits = tested->bits};
    }

    test.relation =
        signed_relation(test.relation ? test.relation : operation.condition, !test.lacks_carry);
    return test;
}

/* An abort, a failed assertion or an exception. */
static gboolean is_fatal(const lp_routine *routine, const lp_instruction *target)
{
    const lp_instruction *last = lp_block_of(routine, target).last;

    return last->flow == LP_FLOW_END &&
           (last->is_call || lp_routine_operation(routine, last).kind == LP_OP_TRAP);
}

/* A loop that ends on equality leaves its counter at the bound, and compilers go on with that. */
static void settle_counter(const tracer *t, const lp_loop *loop, const lp_value *zero,
                           lp_state *state)
{
    lp_values *values = t->trace->values;

    for (unsigned i = 0; i < zero->count; i++) {
        lp_term term = zero->terms[i];
        if (term.unknown->kind != LP_UNKNOWN_CARRIED || term.unknown->loop != loop ||
            ABS(term.factor) != 1)
            continue;

        const lp_value *last =
            lp_add_multiple(values, lp_value_of(values, term.unknown), zero, -term.factor);
        for (unsigned location = 0; location < LP_LOCATIONS; location++)
            state->at[location] = lp_substitute(values, state->at[location], term.unknown, last);
        return;
    }
}

static void take_way(const tracer *t, const lp_block *block, unsigned way, lp_comparison test,
                     lp_state state)
{
    const lp_instruction *from = block->last, *to = block->next[way];
    gboolean is_taken = way == 1;
    gboolean is_while = state.flags.relation != LP_NO_CONDITION;
    lp_exit exit = {from, test.difference,
                    is_taken && !is_while ? opposite_of(test.relation) : test.relation, test.bits};

    for (const lp_loop *loop = from->loop; loop && !lp_loop_holds(loop, to ? to->loop : NULL);
         loop = loop->parent) {
        if (!to || !is_fatal(t->trace->routine, to))
            g_array_append_val(lp_traced_loop_of(t->trace, loop)->exits, exit);
        if (loop == from->loop && exit.difference && exit.relation == LP_IF_NOT_EQUAL)
            settle_counter(t, loop, exit.difference, &state);
    }
    if (to)
        pass_on(t, from, to, &state);
}

static const lp_value *const *keep_registers(const tracer *t, const lp_state *state)
{
    GPtrArray *files = t->trace->register_files;
    size_t size = LP_GENERAL_REGISTERS * sizeof(const lp_value *);

    if (!files->len || memcmp(files->pdata[files->len - 1], (const void *)state->at, size) != 0)
        g_ptr_array_add(files, memcpy(g_malloc(size), (const void *)state->at, size));
    return (const lp_value *const *)files->pdata[files->len - 1];
}

static void trace_instruction(const tracer *t, const lp_instruction *instruction, lp_state *state)
{
    lp_traced *traced = (lp_traced *)lp_traced_at(t->trace, instruction);
    lp_operation operation = lp_routine_operation(t->trace->routine, instruction);
    const lp_operand *memory = lp_operation_memory(&operation);

    if (memory)
        traced->address = lp_address_value(&t->interpreter, state, memory, instruction);
    if (instruction->loop)
        traced->registers = keep_registers(t, state);
    for (const lp_loop *loop = instruction->loop; loop && operation.stores; loop = loop->parent)
        g_hash_table_add(lp_traced_loop_of(t->trace, loop)->stored, (void *)traced->address);

    lp_interpret(&t->interpreter, state, instruction, &operation);
}

static gboolean stays_in(const lp_loop *loop, const lp_block *block)
{
    return block->next[0] && lp_loop_holds(loop, block->next[0]->loop) && block->next[1] &&
           lp_loop_holds(loop, block->next[1]->loop);
}

static void trace_block(const tracer *t, const lp_block *block)
{
    unsigned index = block->first->block;
    g_autofree lp_state *state = t->pending[index] ? t->pending[index] : g_new0(lp_state, 1);

    t->pending[index] = NULL;
    t->is_done[index] = TRUE;
    begin_loops(t, block->first, state);
    for (const lp_instruction *at = block->first; at <= block->last; at++)
        trace_instruction(t, at, state);

    lp_comparison test = {0};
    gboolean branches = block->last->flow == LP_FLOW_BRANCH;
    if (branches && block->last->loop) {
        test = test_of(t, block->last, state);
        g_hash_table_insert(t->trace->tests, (void *)block->last, (void *)test.inputs);
        if (stays_in(block->last->loop, block))
            state->decisions = both_decisions(t, block->last->loop, state->decisions, test.inputs);
    }
    for (unsigned way = 0; way < G_N_ELEMENTS(block->next); way++)
        if (block->next[way] || branches)
            take_way(t, block, way, test, *state);
}

/* The arguments are unknowns from the start, so that all ways through the routine agree on them. */
static lp_state *entry_state(const lp_trace *trace)
{
    lp_state *state = g_new0(lp_state, 1);

    for (lp_register reg = LP_GENERAL_REGISTER; lp_is_general_register(reg); reg++) {
        lp_unknown argument = {.argument = reg,
                               .is_stack = reg == trace->routine->decoder->stack_pointer};
        state->at[lp_location_of(reg)] =
            lp_value_of(trace->values, lp_unknown_new(trace->values, argument));
    }
    return state;
}

static void trace_routine(lp_trace *trace)
{
    const lp_routine *routine = trace->routine;
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) loaded = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) all_changes = g_hash_table_new_full(NULL, NULL, NULL, free_changes);
    g_autofree lp_state **pending = g_new0(lp_state *, routine->count);
    g_autofree gboolean *is_done = g_new0(gboolean, routine->count);
    const tracer t = {trace,
                      {routine, trace->values, trace->vector_length, slots, loaded},
                      all_changes,
                      pending,
                      is_done};

    for (unsigned i = 0; i < routine->loops->len; i++)
        add_loop(&t, routine->loops->pdata[i]);
    for (unsigned i = 0; i < routine->count; i++)
        if (routine->instructions[i].loop)
            note_changes(&t, &routine->instructions[i]);

    const lp_instruction *entry = lp_routine_at(routine, routine->entry);
    if (entry)
        pending[entry->block] = entry_state(trace);
    for (unsigned i = 0; i < trace->blocks->len; i++)
        trace_block(&t, &g_array_index(trace->blocks, lp_block, i));
}

lp_trace *lp_trace_new(const lp_routine *routine)
{
    if (routine->count == 0 || routine->count > MOST_INSTRUCTIONS)
        return NULL;

    lp_trace *trace = g_new(lp_trace, 1);
    *trace = (lp_trace){
        .routine = routine,
        .values = lp_values_new(),
        .blocks = lp_order_blocks(routine),
        .instructions = g_new0(lp_traced, routine->count),
        .loops = g_hash_table_new_full(NULL, NULL, NULL, free_traced_loop),
        .tests = g_hash_table_new(NULL, NULL),
        .steps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .register_files = g_ptr_array_new_with_free_func(g_free),
    };
    trace->vector_length =
        lp_value_of(trace->values, lp_unknown_new(trace->values, (lp_unknown){0}));
    trace_routine(trace);
    return trace;
}

void lp_trace_free(lp_trace *trace)
{
    if (!trace)
        return;

    lp_values_free(trace->values);
    g_array_unref(trace->blocks);
    g_free(trace->instructions);
    g_hash_table_unref(trace->loops);
    g_hash_table_unref(trace->tests);
    g_hash_table_unref(trace->steps);
    g_ptr_array_unref(trace->register_files);
    g_free(trace);
}
