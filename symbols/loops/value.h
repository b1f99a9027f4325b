/* What an integer register holds, as a sum of multiples of unknowns. Widths are ignored: compilers
 * see to it that counters and addresses do not wrap. */
#pragma once

#include "symbols/code/routine.h"

typedef struct lp_value lp_value;

typedef enum {
    LP_UNKNOWN_OPAQUE,   /* nothing is known of it: an argument, a call's result */
    LP_UNKNOWN_CARRIED,  /* what an iteration begins with: inputs[0] at first, then inputs[1] */
    LP_UNKNOWN_LOADED,   /* from the address inputs[0] */
    LP_UNKNOWN_PRODUCT,  /* of inputs[0] and inputs[1] */
    LP_UNKNOWN_CHOSEN,   /* inputs[0] or inputs[1], as the branches behind inputs[2] went */
    LP_UNKNOWN_COMPUTED, /* from its inputs alone, in some other way */
} lp_unknown_kind;

enum { LP_MOST_INPUTS = 3, LP_MOST_TERMS = 8 };

typedef struct {
    unsigned id;
    lp_unknown_kind kind;
    const lp_loop *loop;          /* the innermost in which it comes about, or NULL */
    const lp_instruction *origin; /* or NULL */
    const lp_value *inputs[LP_MOST_INPUTS];
    lp_register argument; /* that holds it at the routine's entry, if any */
    gboolean is_stack;    /* a value of the stack pointer */
    gboolean is_unsteady; /* carried, and the ways back to the loop's start disagree on it */
} lp_unknown;

typedef struct {
    const lp_unknown *unknown;
    int64_t factor;
} lp_term;

struct lp_value {
    int64_t constant;
    unsigned count;
    lp_term terms[]; /* by the unknown's ID */
};

/* Owns values and unknowns. Equal values are one object. */
typedef struct lp_values lp_values;

lp_values *lp_values_new(void);
void lp_values_free(lp_values *values);

lp_unknown *lp_unknown_new(lp_values *values, lp_unknown model);
const lp_value *lp_value_of(lp_values *values, const lp_unknown *unknown);
const lp_value *lp_constant(lp_values *values, int64_t constant);

/* These give NULL if an operand is NULL, or if the result would be too complex or too large. */
const lp_value *lp_add_multiple(lp_values *values, const lp_value *sum, const lp_value *more,
                                int64_t factor);
const lp_value *lp_scale(lp_values *values, const lp_value *value, int64_t factor);
const lp_value *lp_multiply(lp_values *values, const lp_value *left, const lp_value *right);
const lp_value *lp_substitute(lp_values *values, const lp_value *value, const lp_unknown *unknown,
                              const lp_value *replacement);

/* 0 if it has no such term. */
int64_t lp_factor_in(const lp_value *value, const lp_unknown *unknown);

/* Whether `value` is `unit` times a fraction, plus a constant. `unit` must have a term. */
gboolean lp_is_multiple(const lp_value *value, const lp_value *unit, int64_t *above,
                        int64_t *below);

static inline gboolean lp_is_constant(const lp_value *value)
{
    return value && value->count == 0;
}

static inline gboolean lp_is_zero(const lp_value *value)
{
    return lp_is_constant(value) && value->constant == 0;
}
