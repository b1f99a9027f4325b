/* The machine code of sampled functions, by the offsets that samples have. */
#pragma once

#include "analysis/model/code.h"
#include "symbols/code/routine.h"

/* As lp_binary_expect(). */
void lp_code_expect(lp_code *code, uint64_t offset);

/* The innermost loop at an offset. NULL if there is none, or the code cannot be decoded. */
const lp_loop *lp_code_loop_at(lp_code *code, uint64_t offset);
