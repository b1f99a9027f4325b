/* How to work out a value from the registers at one instruction. */
#pragma once

#include "symbols/loops/trace.h"

/* The registers, and after them SVE's vector length in units of 128 bits. */
enum { LP_RECIPE_INPUTS = LP_GENERAL_REGISTERS + 1 };

/* (constant + the sum of factor * input) / divisor */
typedef struct {
    int64_t constant, factors[3];
    int64_t divisor; /* 0 if there is no way */
    uint8_t inputs[3];
} lp_recipe;

/* `value` may be NULL. */
lp_recipe lp_recipe_for(const lp_trace *trace, const lp_instruction *instruction,
                        const lp_value *value);

/* `is_narrow` says that only the low 32 bits count. FALSE if the inputs do not fit the recipe. */
gboolean lp_recipe_result(const lp_recipe *recipe, const uint64_t inputs[LP_RECIPE_INPUTS],
                          gboolean is_narrow, int64_t *result);
