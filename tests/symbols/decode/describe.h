/* An operation as one line, so that a test can state all of it:
 *     KIND [PROPERTY...]: OPERAND, ...; READ... -> WRITTEN...
 * Registers are gN, vN and kN by their number. An operand is followed by /BITS, and by :r, :w or
 * :rw if it is in memory. */
#pragma once

#include "symbols/decode/operation.h"

#include <inttypes.h>

static inline void describe_register(GString *line, lp_register reg)
{
    if (reg >= LP_FLAGS_REGISTER)
        g_string_append(line, (const char *[]){"flags", "x87", "other"}[reg - LP_FLAGS_REGISTER]);
    else if (reg >= LP_MASK_REGISTER)
        g_string_append_printf(line, "k%d", reg - LP_MASK_REGISTER);
    else if (reg >= LP_VECTOR_REGISTER)
        g_string_append_printf(line, "v%d", reg - LP_VECTOR_REGISTER);
    else if (reg)
        g_string_append_printf(line, "g%d", reg - LP_GENERAL_REGISTER);
}

static inline void describe_set(GString *line, lp_register_set set)
{
    for (lp_register reg = LP_GENERAL_REGISTER; reg < LP_OTHER_REGISTER; reg++) {
        if (set & lp_register_bit(reg)) {
            g_string_append_c(line, ' ');
            describe_register(line, reg);
        }
    }
}

static inline void describe_memory(GString *line, const lp_operand *memory)
{
    g_string_append(line, memory->is_thread_local ? "tls[" : "[");
    describe_register(line, memory->reg);
    if (memory->index) {
        g_string_append_c(line, '+');
        describe_register(line, memory->index);
        g_string_append_printf(line, "*%u", memory->scale);
    }
    if (memory->value)
        g_string_append_printf(line, "%+" PRId64, memory->value);

    g_string_append_printf(line, "]/%u%s:%s%s", memory->bits, memory->is_scalable ? "vl" : "",
                           memory->is_read ? "r" : "", memory->is_written ? "w" : "");
    if (memory->advance)
        g_string_append_printf(line, " then %+" PRId64, memory->advance);
}

static inline void describe_operand(GString *line, const lp_operand *operand)
{
    if (operand->kind == LP_OPERAND_MEMORY) {
        describe_memory(line, operand);
    } else if (operand->kind == LP_OPERAND_IMMEDIATE) {
        g_string_append_printf(line, "%" PRId64 "%s", operand->value,
                               operand->is_scalable ? "vl" : "");
    } else {
        describe_register(line, operand->reg);
        if (operand->scale != 1)
            g_string_append_printf(line, "*%u", operand->scale);
    }
}

static inline char *describe(const lp_operation *operation)
{
    static const char *const kinds[] = {
        "unknown",  "nop",     "move",     "select", "shuffle", "address", "add",    "subtract",
        "shift",    "bits",    "multiply", "fma",    "divide",  "root",    "minmax", "arithmetic",
        "compare",  "convert", "branch",   "jump",   "call",    "return",  "atomic", "fence",
        "prefetch", "string",  "pause",    "system", "trap"};
    static const char *const conditions[] = {"",    " ==",  " !=", " <",   " <=", " >",   " >=",
                                             " u<", " u<=", " u>", " u>=", " <0", " >=0", " if"};
    G_STATIC_ASSERT(G_N_ELEMENTS(kinds) == LP_OP_TRAP + 1);
    G_STATIC_ASSERT(G_N_ELEMENTS(conditions) == LP_IF_OTHER + 1);

    GString *line = g_string_new(kinds[operation->kind]);
    g_string_append(line, conditions[operation->condition]);
    if (operation->element_bits)
        g_string_append_printf(line, " %c%u", operation->is_float ? 'f' : 'i',
                               operation->element_bits);
    if (operation->vector_bits)
        g_string_append_printf(line, " v%u%s", operation->vector_bits,
                               operation->is_scalable ? "vl" : "");
    g_string_append_printf(line, "%s%s%s%s:", operation->is_masked ? " masked" : "",
                           operation->is_gather ? " gather" : "", operation->loads ? " loads" : "",
                           operation->stores ? " stores" : "");

    for (unsigned i = 0; i < operation->operand_count; i++) {
        g_string_append(line, i ? ", " : " ");
        describe_operand(line, &operation->operands[i]);
    }

    g_string_append_c(line, ';');
    describe_set(line, operation->reads);
    g_string_append(line, " ->");
    describe_set(line, operation->writes);
    return g_string_free(line, FALSE);
}
