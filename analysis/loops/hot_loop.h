/* What is known of one sampled loop of machine code. Every figure is NAN where nothing sound gives
 * it. docs/loops.md says what they mean. */
#pragma once

#include "analysis/model/code.h"
#include "analysis/rules/verdict.h"

typedef struct {
    const lp_instruction *instruction;
    const char
        *pattern; /* "unit", "strided", "indirect" or "chase"; NULL for a fixed or unknown one */
    double stride_bytes; /* between neighbouring elements, with unrolling divided out */
    const char *array;   /* interned; NULL if it has no name */
} lp_access_figures;

typedef struct {
    const char *access; /* the worst pattern, or NULL */
    double stride_bytes, trip_count, footprint_bytes;
    double flops_per_iteration, bytes_per_iteration, flops_per_byte;
    double iterations;
    double seconds; /* of CPU time, in all threads */
    double cycles_per_iteration, gflops, gb_per_s;
    double least_cycles_per_iteration;
} lp_loop_figures;

typedef struct {
    lp_code *code;
    const lp_routine *routine;
    const lp_loop *loop; /* NULL for the code of a function outside its loops */
    double percent;      /* of the first event, without inner loops and callees */
    lp_loop_figures figures;
    GArray *accesses; /* of lp_access_figures, by address */
    lp_verdict verdict;
} lp_hot_loop;
