/* Arithmetic over column names: + - * /, parentheses, numbers, min(a, b) and max(a, b). */
#pragma once

#include "counters/error.h"

#define LP_FORMULA_MAX_LENGTH 4096
#define LP_FORMULA_MAX_DEPTH 64

typedef struct lp_formula lp_formula;

/* An error shows the formula with a caret under the column at fault. */
lp_formula *lp_formula_parse(const char *text, GError **error);
void lp_formula_free(lp_formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_formula, lp_formula_free)

/* The distinct names in it, in order of appearance. */
const GPtrArray *lp_formula_names(const lp_formula *formula);

/* values[i] belongs to name i. NAN if one of them is NAN or a divisor is zero. */
double lp_formula_evaluate(const lp_formula *formula, const double *values);
