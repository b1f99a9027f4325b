/* The steps of putting an operation together that all decoders share. */
#pragma once

#include "symbols/decode/operation.h"

/* Appends an operand. One too many is dropped. */
void lp_operands_add(lp_operation *operation, lp_operand operand);
void lp_operands_add_immediate(lp_operation *operation, int64_t value);

/* Adds what the operands read and write to `reads`, `writes`, `loads`, `stores` and `is_gather`. */
void lp_operands_sum_up(lp_operation *operation);

gboolean lp_is_general_register(lp_register reg);
gboolean lp_is_vector_register(lp_register reg);

/* Splits at the commas outside brackets and braces, and strips each part. Free with g_strfreev. */
char **lp_operands_split(const char *text);
