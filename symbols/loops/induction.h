/* How values change from one iteration of a loop to the next, and how the loop counts. */
#pragma once

#include "symbols/loops/trace.h"

/* What each iteration adds to a value, at the same iteration of any inner loop. That is itself the
 * same in all iterations. NULL if the value changes in another way, or is NULL. */
const lp_value *lp_step_in(const lp_trace *trace, const lp_value *value, const lp_loop *loop);

static inline gboolean lp_is_fixed_in(const lp_trace *trace, const lp_value *value,
                                      const lp_loop *loop)
{
    return lp_is_zero(lp_step_in(trace, value, loop));
}

/* Of a value that has a step: what it is in the first iteration; or NULL. */
const lp_value *lp_first_value(const lp_trace *trace, const lp_value *value, const lp_loop *loop);

/* The same value in terms of what comes before the loops that it does not change in, from this one
 * outwards. So the difference of two counters becomes that of their starts. */
const lp_value *lp_simplify_fixed(const lp_trace *trace, const lp_value *value,
                                  const lp_loop *loop);

typedef struct {
    const lp_value *distance; /* the loop goes on while that has this relation to 0: */
    lp_relation relation;
    const lp_value *first_distance; /* in the first iteration; or NULL */
    const lp_value *step;           /* of the distance */
    unsigned bits;                  /* of the comparison */
    gboolean tests_first;           /* so the pass that ends the loop does no work */
} lp_counter;

/* FALSE unless a counter alone ends the loop. */
gboolean lp_find_counter(const lp_trace *trace, const lp_loop *loop, lp_counter *counter);

/* The iterations from the one with that distance on; 0 if those numbers make no sense. */
uint64_t lp_iterations_from(const lp_counter *counter, int64_t distance, int64_t step);

/* Of each entry, where the code alone says so; else 0. */
uint64_t lp_fixed_trips(const lp_trace *trace, const lp_loop *loop);
