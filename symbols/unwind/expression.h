/* The DWARF expressions that unwind rules are made of. */
#pragma once

#include "symbols/unwind/frame_state.h"

#include <elfutils/libdw.h>

/* Returns LP_STEP_TAKEN, or why there is no result. */
lp_step lp_evaluate_expression(const Dwarf_Op *ops, size_t count, const lp_frame_state *state,
                               uint64_t cfa, uint64_t *result);
