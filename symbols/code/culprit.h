/* The instruction that caused an imprecise sample. An interrupt is taken between instructions, so
 * its address is that of the next one to run: the culprit has just retired. */
#pragma once

#include "symbols/code/routine.h"

typedef enum {
    LP_BLAME_PREVIOUS, /* for time, and any event that no kind of instruction has to itself */
    LP_BLAME_MEMORY,   /* the latest access to memory */
    LP_BLAME_BRANCH,   /* the latest branch, call or return that can be mispredicted */
    LP_BLAME_RULES,
} lp_blame;

/* NULL if nothing in the routine leads to `sampled`, so that the culprit is the function's caller.
 * Where no instruction of the wanted kind is near, it is the previous one. */
const lp_instruction *lp_find_culprit(const lp_routine *routine, const lp_instruction *sampled,
                                      lp_blame rule);
