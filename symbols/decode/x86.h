/* What x86-64's mnemonics and registers mean, whether Zydis or objdump has named them. */
#pragma once

#include "symbols/decode/operation.h"

enum {
    LP_RAX = LP_GENERAL_REGISTER,
    LP_RCX,
    LP_RDX,
    LP_RBX,
    LP_RSP,
    LP_RBP,
    LP_RSI,
    LP_RDI,
};

/* The operand of a register's name. Its `reg` is LP_NO_REGISTER if it is none, or rip. */
lp_operand lp_x86_register(const char *name, size_t length);

typedef struct {
    const char *mnemonic; /* in Intel's spelling */
    gboolean is_locked, is_repeated;
    unsigned string_bits; /* of the elements, if it is a string instruction; else 0 */
} lp_x86_form;

gboolean lp_x86_has_vector(const lp_operation *operation);

/* The kind of a mnemonic with these operands. */
lp_operation_kind lp_x86_kind(const char *mnemonic, const lp_operation *operation);

/* Fills in the rest of an operation that has its kind, its visible operands with their accesses,
 * and the registers that it uses beside those. */
void lp_x86_complete(lp_operation *operation, const lp_x86_form *form);
