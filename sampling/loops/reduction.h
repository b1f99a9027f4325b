/* Reduces the state of a nest of loops to the three fields of recording/loop_reading.h.
 *
 * A sample has room for one level's extent and one level's advance. They are drawn by lot, so that
 * the choice can neither follow the value nor fall into step with a loop. */
#pragma once

#include "recording/sample.h"
#include "symbols/loops/gauge.h"

/* What one function's loops have shown so far. */
typedef struct lp_loop_habits lp_loop_habits;

/* The routine must have its loops, and outlive the result. */
lp_loop_habits *lp_loop_habits_new(const lp_routine *routine);
void lp_loop_habits_free(lp_loop_habits *habits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_loop_habits, lp_loop_habits_free)

/* Where a thread stood at its previous sample. Zero it when that says nothing of the next. */
typedef struct {
    uint64_t time_ns, module;
    unsigned level_count;
    struct {
        uint64_t loop_start, counter;
        unsigned depth;
        int64_t position, step;
    } levels[LP_GAUGE_LEVELS];
} lp_loop_trail;

/* Fills in the fields of a sample that has its module, and moves its thread's trail on. */
void lp_reduce_nest(const lp_nest_state *nest, uint64_t time_ns, lp_loop_habits *habits,
                    lp_loop_trail *trail, GRand *random, lp_sample *sample);
