/* What instructions do and roughly cost, on any server core of the last ten years. The costs only
 * tell causes apart where llvm-mca cannot, and are never shown as a loop's bound. */
#pragma once

#include "symbols/loops/accesses.h"

/* From L1, and from an earlier store. */
#define LP_LOAD_CYCLES 5.0

/* Until its result is there, without a load. */
double lp_latency_cycles(const lp_operation *operation);

/* For which it keeps the divider busy; 0 for other instructions. */
double lp_divider_cycles(const lp_operation *operation);

/* Of one iteration. A conditional instruction counts half in the cycles. */
typedef struct {
    double flops; /* NAN if it differs between iterations or cannot be told, like `bytes` */
    double bytes; /* loaded and stored, without those at fixed addresses */
    double instructions, float_instructions, frame_accesses;
    double divider_cycles;
    double other_cycles; /* what the busiest of the other units needs */
} lp_loop_work;

lp_loop_work lp_count_work(const lp_body *body, const GArray *accesses);
