/* Finds out whether a counter that opens also counts. A hypervisor may filter an event, which the
 * guest's kernel cannot tell. */
#pragma once

#include "counters/plan/plan.h"

typedef enum {
    LP_GLANCE,   /* some microseconds */
    LP_THOROUGH, /* as long for a counter that counts, and about a millisecond for another */
} lp_proof_effort;

/* Whether it counts anything in work that has misses of the caches, mispredicted branches and
 * scalar arithmetic. For other events FALSE proves nothing. */
gboolean lp_counter_responds(const lp_plan *plan, const lp_encoding *encoding,
                             lp_proof_effort effort);
