#include "analysis/evidence/array_names.h"

#include "symbols/decode/operands.h"
#include "symbols/loops/induction.h"

/* The address in the first iteration of the whole nest. */
static const lp_value *origin_of(const lp_loop_case *c, const lp_value *address)
{
    const lp_trace *trace = c->anatomy->body.trace;

    for (const lp_loop *loop = c->observed->loop; loop && address; loop = loop->parent) {
        const lp_value *first = lp_first_value(trace, address, loop);
        if (!first)
            break;
        address = first;
    }
    return address;
}

/* A stencil starts a little before its array or, by a bias in the index, further off. So the name
 * counts only if the next elements have it too. */
static const char *global_name(lp_binary *binary, const lp_access *access, int64_t address)
{
    const char *name = lp_binary_variable(binary, (uint64_t)address);
    if (access->kind != LP_ACCESS_STEPPING || !lp_is_constant(access->step))
        return name;

    const char *next = lp_binary_variable(binary, (uint64_t)(address + 2 * access->step->constant));
    return g_strcmp0(name, next) == 0 ? name : NULL;
}

static const char *name_of_loaded(const lp_loop_case *c, const lp_unknown *pointer)
{
    lp_binary *binary = c->observed->code->binary;
    const lp_value *source = pointer->inputs[0];
    if (lp_is_constant(source))
        return lp_binary_variable(binary, (uint64_t)source->constant);

    lp_operation load = lp_routine_operation(c->observed->routine, pointer->origin);
    const lp_operand *memory = lp_operation_memory(&load);
    if (!memory || memory->index || !lp_is_general_register(memory->reg))
        return NULL;

    uint64_t at = pointer->origin->address;
    if (source->count == 1 && source->terms[0].unknown->is_stack)
        return lp_binary_variable_in_frame(binary, at, memory->reg, memory->value);

    const char *member = lp_binary_member_at(binary, at, memory->reg, memory->value);
    if (member || memory->value != 0)
        return member;
    return lp_binary_variable_in_register(binary, at, memory->reg);
}

static const char *name_of_pointer(const lp_loop_case *c, const lp_unknown *pointer)
{
    lp_binary *binary = c->observed->code->binary;
    const lp_routine *routine = c->observed->routine;

    if (pointer->argument)
        return lp_binary_variable_in_register(binary, routine->entry, pointer->argument);
    if (pointer->kind == LP_UNKNOWN_LOADED && !pointer->loop)
        return name_of_loaded(c, pointer);
    return NULL;
}

/* Of the terms of an address, only the array's start is added once. */
static const char *name_by_origin(const lp_loop_case *c, const lp_access *access)
{
    const lp_value *origin = origin_of(c, access->address);
    gboolean has_pointer = FALSE;

    for (unsigned i = 0; origin && i < origin->count; i++) {
        if (origin->terms[i].factor != 1)
            continue;

        const char *name = name_of_pointer(c, origin->terms[i].unknown);
        if (name)
            return name;
        has_pointer = TRUE;
    }
    if (!origin || has_pointer)
        return NULL;
    return global_name(c->observed->code->binary, access, origin->constant);
}

/* A compiler may reach one array from another's pointer plus their distance, so a register's name
 * counts only if the rest of the address is an index. */
static const char *name_by_register(const lp_loop_case *c, const lp_access *access)
{
    const lp_body_step *step = lp_step_of_access(c->anatomy, access);
    const lp_operand *memory = lp_operation_memory(&step->operation);
    gboolean has_plain_index = !memory->index || memory->scale > 1;

    if (!lp_is_general_register(memory->reg) || !has_plain_index || memory->value > 4096 ||
        memory->value < -4096)
        return NULL;
    return lp_binary_variable_in_register(c->observed->code->binary, step->instruction->address,
                                          memory->reg);
}

const char *lp_accessed_array(const lp_loop_case *c, const lp_access *access)
{
    if (access->is_in_frame || !c->observed->code->binary)
        return NULL;

    const char *name = name_by_register(c, access);
    return lp_text(name ? name : name_by_origin(c, access)).text;
}
