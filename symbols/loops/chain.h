/* The longest chain of instructions by which one iteration waits for the one before. */
#pragma once

#include "symbols/loops/accesses.h"

typedef struct {
    double cycles;          /* for each iteration, by the latencies of symbols/loops/work.h */
    GPtrArray *steps;       /* of lp_body_step, in the body's order */
    gboolean passes_memory; /* from a store to a load */
    gboolean has_loads;     /* whose address is on the chain */
    gboolean is_float;
    gboolean
        is_reduction; /* a sum, product, minimum or maximum that nothing else in the loop uses */
    double divider_cycles;        /* the part of `cycles` that divisions and roots take */
    const lp_access *accumulator; /* where a reduction is kept, if that is in memory */
} lp_chain;

/* Only instructions that run in every iteration form a chain. */
lp_chain lp_find_chain(const lp_body *body, const GArray *accesses);
void lp_chain_clear(lp_chain *chain);
