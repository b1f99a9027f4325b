/* How the code at an address was compiled, as far as its debug information says. */
#pragma once

#include <glib.h>

typedef enum { LP_LANGUAGE_OTHER, LP_LANGUAGE_C, LP_LANGUAGE_CXX, LP_LANGUAGE_FORTRAN } lp_language;
typedef enum { LP_COMPILER_OTHER, LP_COMPILER_GCC, LP_COMPILER_LLVM } lp_compiler;

typedef struct {
    lp_language language;
    lp_compiler compiler;
    unsigned compiler_version; /* its major number; 0 if unknown */

    /* Only on good evidence: its flags, or else where LLVM has put the function's variables. */
    gboolean is_unoptimised;

    gboolean has_flags;    /* else the rest is unknown. Of flags that disagree, the last counts. */
    unsigned optimisation; /* 0 to 3: -Og is 1, -Os and -Oz are 2, and -Ofast is 3 */
    gboolean vectorises;   /* loops of any length, as GCC does only from -O3 or -ftree-vectorize */
    gboolean forbids_vectors; /* by a flag of its own, such as -fno-tree-vectorize */
    gboolean has_fast_math;   /* -ffast-math was given, whatever other flags then take back */
    gboolean may_reorder;     /* sums and products of floats */
    gboolean may_use_reciprocals;
    gboolean sets_math_errno;
    gboolean
        may_trap; /* floating-point operations, which keeps GCC from running both sides of an if */
    gboolean obeys_simd_directives; /* -fopenmp or -fopenmp-simd */
    gboolean is_for_one_cpu;        /* -march or -mcpu names more than the baseline, or -mavx... */
} lp_build_facts;

/* From a unit's DW_AT_producer, which may be NULL. That alone never sets `is_unoptimised`. */
lp_build_facts lp_build_facts_parse(const char *producer, lp_language language);
