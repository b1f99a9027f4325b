#include "symbols/decode/operands.h"

void lp_operands_add(lp_operation *operation, lp_operand operand)
{
    if (operation->operand_count < LP_MOST_OPERANDS)
        operation->operands[operation->operand_count++] = operand;
}

void lp_operands_add_immediate(lp_operation *operation, int64_t value)
{
    lp_operands_add(operation,
                    (lp_operand){.kind = LP_OPERAND_IMMEDIATE, .value = value, .is_read = TRUE});
}

gboolean lp_is_general_register(lp_register reg)
{
    return reg >= LP_GENERAL_REGISTER && reg < LP_VECTOR_REGISTER;
}

gboolean lp_is_vector_register(lp_register reg)
{
    return reg >= LP_VECTOR_REGISTER && reg < LP_MASK_REGISTER;
}

static void sum_up_memory(lp_operation *operation, const lp_operand *memory)
{
    operation->reads |= lp_register_bit(memory->reg) | lp_register_bit(memory->index);
    if (memory->advance)
        operation->writes |= lp_register_bit(memory->reg);

    operation->loads |= memory->is_read;
    operation->stores |= memory->is_written;
    operation->is_gather |=
        lp_is_vector_register(memory->reg) || lp_is_vector_register(memory->index);
}

void lp_operands_sum_up(lp_operation *operation)
{
    for (unsigned i = 0; i < operation->operand_count; i++) {
        const lp_operand *operand = &operation->operands[i];

        if (operand->kind == LP_OPERAND_MEMORY) {
            sum_up_memory(operation, operand);
            continue;
        }
        if (operand->is_read)
            operation->reads |= lp_register_bit(operand->reg);
        if (operand->is_written)
            operation->writes |= lp_register_bit(operand->reg);
    }
}

char **lp_operands_split(const char *text)
{
    GPtrArray *parts = g_ptr_array_new();

    while (*text) {
        size_t length = 0;
        for (int depth = 0; text[length] && (depth > 0 || text[length] != ','); length++) {
            if (text[length] == '[' || text[length] == '{')
                depth++;
            else if (text[length] == ']' || text[length] == '}')
                depth--;
        }

        g_ptr_array_add(parts, g_strstrip(g_strndup(text, length)));
        text += length + (text[length] == ',');
    }

    g_ptr_array_add(parts, NULL);
    return (char **)g_ptr_array_free(parts, FALSE);
}
