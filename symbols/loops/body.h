/* The instructions of one iteration of a loop, without those of inner loops. */
#pragma once

#include "symbols/loops/trace.h"

typedef struct {
    const lp_instruction *instruction;
    lp_operation operation;
    gboolean is_conditional; /* some iterations may pass it by */
} lp_body_step;

typedef struct {
    const lp_trace *trace;
    const lp_loop *loop; /* NULL for the code outside all loops, which is all conditional */
    lp_body_step *steps; /* in the order in which they run; no padding */
    unsigned count;
    gboolean has_inner_loops, has_calls, has_conditionals;
    gboolean is_obscure; /* it has unknown instructions, a second entry or a switch */
} lp_body;

/* Whether the run shows that a block is never reached, as one that handles an error. */
typedef gboolean lp_idle_test(const lp_block *block, const void *data);

/* Conditional blocks that `is_idle`, which may be NULL, are left out. */
lp_body lp_body_of(const lp_trace *trace, const lp_loop *loop, lp_idle_test *is_idle,
                   const void *data);
void lp_body_clear(lp_body *body);

/* Whether a branch goes the same way in all iterations of its loop. */
gboolean lp_is_fixed_branch(const lp_trace *trace, const lp_instruction *branch);

/* Whether a branch chooses between two ways through an iteration, by something else than a counter.
 */
gboolean lp_is_choice(const lp_body *body, const lp_body_step *branch);

typedef enum {
    LP_ENTERED_SOMETIMES,
    LP_ENTERED_OR_OTHER, /* or another inner loop is, such as a version for overlapping arrays */
    LP_ENTERED_ALWAYS,
} lp_entering;

/* In which iterations of its parent a loop runs, if it does in any. */
lp_entering lp_entering_of(const lp_trace *trace, const lp_loop *loop);
