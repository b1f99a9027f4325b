/* What an instruction does, read from objdump's text. `machine` is EM_X86_64 or EM_AARCH64. */
#pragma once

#include "symbols/code/routine.h"

/* Sets `flow`, `target`, `is_call` and `is_padding` from the text. */
void lp_opcode_read_flow(unsigned machine, lp_instruction *instruction);

/* Whether it restores the caller's frame, so that a computed jump after it is a tail call. */
gboolean lp_opcode_leaves_frame(const char *text);

/* Whether a function of the C, C++ or Fortran runtime never returns. */
gboolean lp_never_returns(const char *symbol);

typedef struct {
    gboolean is_float;    /* floating-point arithmetic, not a move or comparison */
    unsigned vector_bits; /* 0 also for what scalar code does to whole registers */
} lp_operation;

lp_operation lp_opcode_operation(unsigned machine, const char *text);
