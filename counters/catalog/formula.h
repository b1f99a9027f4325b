/* Arithmetic over column names: + - * /, parentheses, numbers, min(a, b) and max(a, b). */
#pragma once

#include "counters/catalog/error.h"

#define LP_FORMULA_MAX_LENGTH 4096
#define LP_FORMULA_MAX_DEPTH 64

typedef struct lp_formula lp_formula;

/* An error shows the formula with a caret under the column at fault. */
lp_formula *lp_formula_parse(const char *text, GError **error);
void lp_formula_free(lp_formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_formula, lp_formula_free)

/* The distinct names in it, in order of appearance. */
const GPtrArray *lp_formula_names(const lp_formula *formula);

/* An error like the parser's, with the caret under name number `name`. */
GError *lp_formula_blame(const lp_formula *formula, unsigned name, const char *problem);

/* Its text, with texts[i] in place of name i. */
char *lp_formula_substitute(const lp_formula *formula, const GPtrArray *texts);

/* values[i] belongs to name i. NAN if one of them is NAN or a divisor is zero. */
double lp_formula_evaluate(const lp_formula *formula, const double *values);

/* The fewest samples that any divisor rests on, given those of each name. A sum rests on those of
 * all its terms, a product on those of its weakest factor. INFINITY if none is sampled. */
double lp_formula_least_divisor(const lp_formula *formula, const double *samples);
