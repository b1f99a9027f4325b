#include "symbols/loops/state.h"

#include "symbols/decode/operands.h"

#define GENERAL_REGISTERS ((lp_register_set)UINT32_MAX << LP_GENERAL_REGISTER)

/* One instruction at work. */
typedef struct {
    const lp_interpreter *interpreter;
    lp_values *values;
    lp_state *state;
    const lp_instruction *instruction;
    const lp_operation *operation;
    const lp_value *address; /* of its memory operand */
    const lp_value *sources[LP_MOST_OPERANDS];
    unsigned source_count;
} execution;

static const lp_value *new_value(const lp_interpreter *interpreter,
                                 const lp_instruction *instruction, lp_unknown model)
{
    model.loop = instruction->loop;
    model.origin = instruction;
    return lp_value_of(interpreter->values, lp_unknown_new(interpreter->values, model));
}

const lp_value *lp_register_value(const lp_interpreter *interpreter, lp_state *state,
                                  lp_register reg, const lp_instruction *instruction)
{
    const lp_value **held = &state->at[lp_location_of(reg)];
    gboolean is_stack = reg == interpreter->routine->decoder->stack_pointer;

    if (!*held)
        *held = new_value(interpreter, instruction, (lp_unknown){.is_stack = is_stack});
    return *held;
}

static const lp_value *immediate_value(const lp_interpreter *interpreter, const lp_operand *operand)
{
    if (operand->is_scalable)
        return lp_scale(interpreter->values, interpreter->vector_length, operand->value);
    return lp_constant(interpreter->values, operand->value);
}

const lp_value *lp_address_value(const lp_interpreter *interpreter, lp_state *state,
                                 const lp_operand *memory, const lp_instruction *instruction)
{
    const lp_register parts[] = {memory->reg, memory->index};
    const lp_value *address = immediate_value(interpreter, memory);

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!parts[i])
            continue;
        if (!lp_is_general_register(parts[i]))
            return NULL;

        const lp_value *part = lp_register_value(interpreter, state, parts[i], instruction);
        address = lp_add_multiple(interpreter->values, address, part, i ? memory->scale : 1);
    }
    return address;
}

static gboolean is_in_frame(const lp_value *address)
{
    return address && address->count == 1 && address->terms[0].factor == 1 &&
           address->terms[0].unknown->is_stack;
}

static unsigned known_slot_at(const lp_interpreter *interpreter, const lp_value *address)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(interpreter->slots, address));
}

unsigned lp_slot_at(const lp_interpreter *interpreter, const lp_value *address)
{
    unsigned slot = known_slot_at(interpreter, address);
    unsigned count = g_hash_table_size(interpreter->slots);

    if (!slot && is_in_frame(address) && count < LP_MOST_SLOTS) {
        slot = LP_GENERAL_REGISTERS + count;
        g_hash_table_insert(interpreter->slots, (void *)address, GUINT_TO_POINTER(slot));
    }
    return slot;
}

/* Within one loop, an address gives the same value until something is stored to it. */
static const lp_value *load(const execution *e, const lp_value *address, unsigned bits)
{
    unsigned slot = bits >= 32 ? known_slot_at(e->interpreter, address) : 0;
    if (slot && e->state->at[slot])
        return e->state->at[slot];

    const lp_value *earlier = slot ? NULL : g_hash_table_lookup(e->interpreter->loaded, address);
    if (earlier && earlier->terms[0].unknown->loop == e->instruction->loop)
        return earlier;
    if (!address)
        return NULL;

    const lp_value *value = new_value(e->interpreter, e->instruction,
                                      (lp_unknown){.kind = LP_UNKNOWN_LOADED, .inputs = {address}});
    if (slot)
        e->state->at[slot] = value;
    else
        g_hash_table_insert(e->interpreter->loaded, (void *)address, (void *)value);
    return value;
}

static const lp_value *offset_by(const execution *e, const lp_value *address, int64_t bytes)
{
    return lp_add_multiple(e->values, address, lp_constant(e->values, bytes), 1);
}

static void store(const execution *e, const lp_value *address, unsigned bits, const lp_value *value)
{
    g_hash_table_remove(e->interpreter->loaded, address);
    if (!is_in_frame(address))
        return;

    for (unsigned byte = 0; byte * 8 < bits; byte += 4) {
        unsigned covered = known_slot_at(e->interpreter, offset_by(e, address, byte));
        if (covered)
            e->state->at[covered] = NULL;
    }

    unsigned slot = value && bits >= 32 ? lp_slot_at(e->interpreter, address) : 0;
    if (slot)
        e->state->at[slot] = value;
}

static const lp_value *computed_from(const execution *e, const lp_value *one, const lp_value *other)
{
    if (!one || !other)
        return NULL;
    return new_value(e->interpreter, e->instruction,
                     (lp_unknown){.kind = LP_UNKNOWN_COMPUTED, .inputs = {one, other}});
}

static const lp_value *operand_value(const execution *e, const lp_operand *operand)
{
    if (operand->kind == LP_OPERAND_IMMEDIATE) {
        const lp_value *value = immediate_value(e->interpreter, operand);
        const lp_value *zero = lp_constant(e->values, 0);
        return value ? value : computed_from(e, zero, zero);
    }
    if (operand->kind == LP_OPERAND_MEMORY)
        return e->operation->is_float ? NULL : load(e, e->address, operand->bits);
    if (!lp_is_general_register(operand->reg))
        return NULL;

    const lp_value *whole =
        lp_register_value(e->interpreter, e->state, operand->reg, e->instruction);
    if (operand->bits < 32 || operand->scale == 0)
        return computed_from(e, whole, whole);
    return lp_scale(e->values, whole, operand->scale);
}

/* NULL unless the instruction is arithmetic that values can express. */
static const lp_value *exact_result(const execution *e)
{
    const lp_value *const *sources = e->sources;
    int64_t sign = e->operation->negates ? -1 : 1;
    gboolean has_two = e->source_count == 2;

    switch (e->operation->kind) {
    case LP_OP_ADDRESS:
        return e->address;
    case LP_OP_MOVE:
        return e->source_count == 1 ? sources[0] : NULL;
    case LP_OP_ADD:
        return has_two ? lp_add_multiple(e->values, sources[0], sources[1], 1) : NULL;
    case LP_OP_SUBTRACT:
        return has_two ? lp_add_multiple(e->values, sources[0], sources[1], -1) : NULL;
    case LP_OP_SHIFT_LEFT:
        if (!has_two || !lp_is_constant(sources[1]) || (uint64_t)sources[1]->constant >= 32)
            return NULL;
        return lp_scale(e->values, sources[0], INT64_C(1) << sources[1]->constant);
    case LP_OP_MULTIPLY:
        if (!has_two)
            return NULL;
        return lp_scale(e->values, lp_multiply(e->values, sources[0], sources[1]), sign);
    case LP_OP_MULTIPLY_ADD:
        if (e->source_count != 3)
            return NULL;
        return lp_add_multiple(e->values, sources[2],
                               lp_multiply(e->values, sources[0], sources[1]), sign);
    case LP_OP_ARITHMETIC:
        return e->operation->negates ? lp_scale(e->values, sources[0], -1) : NULL;
    default:
        return NULL;
    }
}

static gboolean is_pure(const lp_operation *operation)
{
    gboolean reads_others =
        (operation->reads & ~GENERAL_REGISTERS & ~lp_register_bit(LP_FLAGS_REGISTER)) != 0;
    return operation->kind != LP_OP_UNKNOWN && operation->kind < LP_OP_BRANCH && !reads_others;
}

/* A result that is known only by what it depends on. */
static const lp_value *dependent_result(const execution *e)
{
    if (!is_pure(e->operation))
        return NULL;

    const lp_value *all = lp_constant(e->values, 0);
    if (e->operation->reads & lp_register_bit(LP_FLAGS_REGISTER))
        all = e->state->flags.inputs;
    if (e->operation->loads)
        all = computed_from(e, all, operand_value(e, lp_operation_memory(e->operation)));

    for (lp_register reg = LP_GENERAL_REGISTER; lp_is_general_register(reg); reg++)
        if (e->operation->reads & lp_register_bit(reg))
            all = computed_from(e, all,
                                lp_register_value(e->interpreter, e->state, reg, e->instruction));
    return lp_is_constant(all) ? computed_from(e, all, all) : all;
}

static lp_comparison comparison_of(const execution *e, const lp_value *result)
{
    const lp_operation *operation = e->operation;
    gboolean has_two = e->source_count == 2 && !operation->is_float;
    lp_comparison made = {.bits = operation->element_bits, .lacks_carry = TRUE};

    if (operation->kind == LP_OP_ADD || operation->kind == LP_OP_SUBTRACT) {
        made.difference = result;
        made.lacks_carry = operation->kind == LP_OP_ADD;
    } else if (operation->kind == LP_OP_COMPARE && has_two && operation->tests_bits) {
        made.difference = e->sources[0] == e->sources[1] ? e->sources[0] : NULL;
    } else if (operation->kind == LP_OP_COMPARE && has_two) {
        made.difference =
            lp_add_multiple(e->values, e->sources[0], e->sources[1], operation->negates ? 1 : -1);
        made.lacks_carry = operation->negates;
        made.relation = operation->condition;
        made.bits = operation->operands[operation->condition ? 1 : 0].bits;
    }

    made.inputs = made.difference ? made.difference : dependent_result(e);
    return made;
}

lp_register_set lp_changed_registers(const lp_routine *routine, const lp_operation *operation)
{
    const lp_decoder *decoder = routine->decoder;

    if (operation->kind == LP_OP_UNKNOWN)
        return GENERAL_REGISTERS & ~lp_register_bit(decoder->stack_pointer);
    if (operation->kind == LP_OP_CALL)
        return GENERAL_REGISTERS & ~decoder->kept_by_calls;
    return operation->writes & GENERAL_REGISTERS;
}

/* AArch64's ldp and stp, which are how it spills. */
static gboolean moves_pair(const lp_operation *operation)
{
    const lp_operand *operands = operation->operands;

    return operation->kind == LP_OP_MOVE && operation->operand_count == 3 &&
           lp_is_general_register(operands[0].reg) && operands[1].kind != LP_OPERAND_MEMORY &&
           operands[2].kind == LP_OPERAND_MEMORY;
}

static void write_result(const execution *e, const lp_operand *operand, const lp_value *address,
                         const lp_value *value)
{
    if (operand->kind == LP_OPERAND_MEMORY)
        store(e, address, operand->bits, value);
    else if (lp_is_general_register(operand->reg))
        e->state->at[lp_location_of(operand->reg)] = value;
}

static void move_pair(const execution *e)
{
    lp_operand half = e->operation->operands[2];
    half.bits /= 2;

    for (unsigned i = 0; i < 2; i++) {
        const lp_value *address = offset_by(e, e->address, i * half.bits / 8);

        if (half.is_written)
            write_result(e, &half, address, e->sources[i]);
        else
            write_result(e, &e->operation->operands[i], NULL, load(e, address, half.bits));
    }
}

/* The base register after a push, a pop, or an access with write-back; NULL if there is none. */
static const lp_value *advanced_base(execution *e, const lp_operand *memory)
{
    const lp_operation *operation = e->operation;
    if (!memory || !lp_is_general_register(memory->reg) || operation->kind == LP_OP_STRING)
        return NULL;

    const lp_value *base = lp_register_value(e->interpreter, e->state, memory->reg, e->instruction);
    if (memory->advance)
        return offset_by(e, base, memory->advance);

    gboolean step_follows = operation->kind == LP_OP_MOVE && memory > operation->operands &&
                            memory + 2 == operation->operands + operation->operand_count;
    if (!step_follows || !(operation->writes & lp_register_bit(memory->reg)))
        return NULL;
    return lp_add_multiple(e->values, base, e->sources[--e->source_count], 1);
}

static unsigned count_results(const lp_operation *operation)
{
    unsigned count = 0;

    for (unsigned i = 0; i < operation->operand_count; i++)
        count += operation->operands[i].is_written != 0;
    return count;
}

static void write_results(const execution *e, const lp_value *result)
{
    const lp_operation *operation = e->operation;
    lp_register_set changed = lp_changed_registers(e->interpreter->routine, operation);

    /* A division writes two registers that no operand names. */
    const lp_value *dependent = changed && !result ? dependent_result(e) : NULL;
    for (lp_register reg = LP_GENERAL_REGISTER; lp_is_general_register(reg); reg++)
        if (changed & lp_register_bit(reg))
            e->state->at[lp_location_of(reg)] = computed_from(e, dependent, dependent);

    for (unsigned i = 0; i < operation->operand_count; i++) {
        const lp_operand *operand = &operation->operands[i];
        if (operand->is_written && (result || operand->kind == LP_OPERAND_MEMORY))
            write_result(e, operand, e->address, result);
    }
}

void lp_interpret(const lp_interpreter *interpreter, lp_state *state,
                  const lp_instruction *instruction, const lp_operation *operation)
{
    /* x86's cdqe only widens a register. */
    if (operation->kind == LP_OP_MOVE && operation->operand_count == 0)
        return;

    const lp_operand *memory = lp_operation_memory(operation);
    execution e = {.interpreter = interpreter,
                   .values = interpreter->values,
                   .state = state,
                   .instruction = instruction,
                   .operation = operation};
    if (memory)
        e.address = lp_address_value(interpreter, state, memory, instruction);
    for (unsigned i = 0; i < operation->operand_count; i++)
        if (operation->operands[i].is_read || operation->operands[i].kind == LP_OPERAND_IMMEDIATE)
            e.sources[e.source_count++] = operand_value(&e, &operation->operands[i]);

    const lp_value *base = advanced_base(&e, memory);
    const lp_value *result = count_results(operation) == 1 ? exact_result(&e) : NULL;
    lp_comparison flags = state->flags;
    if (operation->kind == LP_OP_CALL || operation->kind == LP_OP_UNKNOWN)
        flags = (lp_comparison){0};
    else if (operation->writes & lp_register_bit(LP_FLAGS_REGISTER))
        flags = comparison_of(&e, result);

    if (moves_pair(operation))
        move_pair(&e);
    else
        write_results(&e, result);
    state->flags = flags;
    if (base)
        state->at[lp_location_of(memory->reg)] = base;

    /* After alloca or an alignment, the frame counts from a new unknown. */
    const lp_value **top = &state->at[lp_location_of(interpreter->routine->decoder->stack_pointer)];
    if (!is_in_frame(*top))
        *top = new_value(interpreter, instruction, (lp_unknown){.is_stack = TRUE});
}
