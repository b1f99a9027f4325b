/* One pass over a whole routine, which finds the value of every address and comparison in it. What
 * changes from one iteration to the next is an unknown of the kind LP_UNKNOWN_CARRIED. */
#pragma once

#include "symbols/loops/order.h"
#include "symbols/loops/state.h"

typedef struct {
    const lp_value *address; /* of its memory operand; NULL if it has none, or that is not known */
    /* In a loop: the LP_GENERAL_REGISTERS before it runs. Neighbours may share the array. */
    const lp_value *const *registers;
} lp_traced;

/* A branch that may end a loop. The loop goes on while `difference` has that relation to 0. */
typedef struct {
    const lp_instruction *branch;
    const lp_value *difference; /* NULL if it is not known */
    lp_relation relation;       /* never an unsigned one */
    unsigned bits;
} lp_exit;

typedef struct {
    const lp_instruction *header; /* where each iteration begins */
    gboolean is_tangled;          /* by a second entry or a switch, so its values mean nothing */
    gboolean has_calls;           /* or its inner loops have */
    GArray *exits;                /* of lp_exit, without those that end the program */
    GHashTable *stored;           /* the set of the addresses that it or an inner loop stores to */
} lp_traced_loop;

typedef struct {
    const lp_routine *routine;
    lp_values *values;
    const lp_value *vector_length;
    GArray *blocks;            /* from lp_order_blocks */
    lp_traced *instructions;   /* by index */
    GHashTable *loops;         /* lp_loop -> lp_traced_loop */
    GHashTable *tests;         /* a branch in a loop -> a value with all that it depends on */
    GHashTable *steps;         /* induction.c's */
    GPtrArray *register_files; /* owns those arrays */
} lp_trace;

/* The routine must have its loops, and outlive the result. NULL if it is too long. */
lp_trace *lp_trace_new(const lp_routine *routine);
void lp_trace_free(lp_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_trace, lp_trace_free)

static inline const lp_traced *lp_traced_at(const lp_trace *trace, const lp_instruction *at)
{
    return &trace->instructions[at - trace->routine->instructions];
}

static inline lp_traced_loop *lp_traced_loop_of(const lp_trace *trace, const lp_loop *loop)
{
    return g_hash_table_lookup(trace->loops, loop);
}
