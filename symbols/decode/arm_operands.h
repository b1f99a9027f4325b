/* The operands of an AArch64 instruction, from objdump's text. */
#pragma once

#include "symbols/decode/operation.h"

enum {
    LP_X16 = LP_GENERAL_REGISTER + 16,
    LP_X30 = LP_GENERAL_REGISTER + 30,
    LP_SP,
};

/* What the operands say that an lp_operation has no place for. */
typedef struct {
    unsigned first_count;    /* of the registers in the first operand, which may be a list */
    gboolean is_lane;        /* the first is one element of a vector */
    gboolean is_merging;     /* elements that the predicate leaves out stay as they are */
    gboolean counts_vectors; /* the offset is "mul vl" */
    gboolean has_pattern;    /* such as "vl4", which limits a count of elements */
    unsigned multiplier;     /* of such a count */
} lp_arm_hints;

/* Adds the operands, all of them as read, and sets the widths, the mask and the condition. The size
 * of an access is left to the mnemonic. */
lp_arm_hints lp_arm_parse_operands(lp_operation *operation, const char *text);

/* Of a name such as "ne", or LP_NO_CONDITION. */
lp_relation lp_arm_condition(const char *name);

/* The width that one of the letters b, h, s or w, d and q stands for, or 0. */
unsigned lp_arm_letter_bits(char letter);
