/* The least cycles that a loop can take on the recorded CPU, by llvm-mca's model of it. */
#pragma once

#include "analysis/model/profile.h"

typedef struct {
    /* What is asked: */
    lp_code *code;
    const lp_routine *routine;
    const GPtrArray *path;   /* of lp_instruction: one iteration, in the order in which they run */
    gboolean carries_memory; /* a load reads what an earlier iteration has stored */

    /* The answer, with the data in L1. NAN and NULL where there is none. */
    double least_cycles;
    double throughput_cycles; /* the same if no iteration had to wait for another */
    const char *limit;        /* interned words for the busiest unit, such as "the divider" */
} lp_pipeline_case;

/* Answers an array of lp_pipeline_case with as few runs of llvm-mca as can be, for the CPU of a
 * part. It remembers answers as long as the code lives. Where there are none for a reason that the
 * user can mend, it adds a remark to `notes`. */
void lp_model_pipelines(const lp_part *part, GArray *cases, lp_notes *notes);
