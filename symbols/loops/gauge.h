/* How far the loops around an instruction have come, from the registers at that instruction.
 *
 * Only counters, steps and bounds are read, and never the address of an access. */
#pragma once

#include "symbols/code/routine.h"

enum { LP_GAUGE_LEVELS = 4, LP_GAUGE_STEPS = 8 };

/* One loop of the nest at one moment. */
typedef struct {
    const lp_loop *loop;
    uint64_t trips; /* the iterations of this entry in all; 0 if unknown */
    uint64_t left;  /* those still to begin, and the present one; 0 if unknown */

    /* Between two readings of one thread with the same `counter`, the loop has run
     * (later.position - earlier.position) / step iterations, unless it was entered anew. A position
     * may be a pointer, so it must never be stored. */
    uint64_t counter; /* unique in the routine; 0 if no register shows the position */
    int64_t position, step;
} lp_loop_state;

/* The value of something that only the run decides, and that an access's stride depends on. */
typedef struct {
    unsigned access; /* the index of its instruction in the routine */
    unsigned level;  /* of the loop whose iterations it steps with */
    int64_t stride_bytes;
} lp_step_state;

typedef struct {
    unsigned level_count, step_count;
    lp_loop_state levels[LP_GAUGE_LEVELS]; /* from the innermost outwards */
    lp_step_state steps[LP_GAUGE_STEPS];   /* one access for each different step */
} lp_nest_state;

typedef struct lp_gauges lp_gauges;

/* For a routine that has its loops (symbols/code/flow.h), and that outlives the result. It keeps
 * up to 500 bytes for each instruction. NULL if the routine has no loop, or is too long. */
lp_gauges *lp_gauges_new(const lp_routine *routine);
void lp_gauges_free(lp_gauges *gauges);

/* `registers` are the general ones just before the instruction runs, in the order of
 * LP_GENERAL_REGISTER: 16 on x86-64, and 32 on AArch64. `vector_bytes` is the thread's SVE length,
 * or 0 if that is unknown. FALSE if the instruction is in no loop. */
gboolean lp_gauges_read(const lp_gauges *gauges, const lp_instruction *instruction,
                        const uint64_t *registers, unsigned vector_bytes, lp_nest_state *state);
