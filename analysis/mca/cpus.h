/* What LLVM calls a recorded CPU, and how to tell that llvm-mca has a model of just that one. */
#pragma once

#include <glib.h>

/* Where a model is known to be wrong. */
enum {
    /* It takes every integer division for the slowest of Haswell's: six times too long for 32 bits
     * on Ice Lake. */
    LP_MCA_SLOW_INTEGER_DIVISION = 1,
    /* It has the one 512-bit floating-point unit of a laptop, but the server has two. */
    LP_MCA_ONE_WIDE_UNIT = 2,
};

typedef struct {
    const char *name; /* as for -mcpu */
    /* The names of all units of its own model begin with this. LLVM accepts many more CPUs than it
     * has models of, and takes another's without a word. */
    const char *prefix;
    /* The rest of those names, as for lp_is_one_of(): */
    const char *load_units, *store_units;
    unsigned machine; /* EM_X86_64 or EM_AARCH64 */
    unsigned faults;
} lp_mca_cpu;

/* From a machine's hwloc XML, which may be damaged. NULL if LLVM has no model of its CPU, or if it
 * has Arm cores of several kinds. A hybrid x86 CPU is taken for its faster cores. */
const lp_mca_cpu *lp_mca_cpu_of(const char *topology_xml);

/* The model to use on that CPU for a loop with this array of lp_operation. It is the CPU's own,
 * unless that has a fault which matters. Then it is one that is right in this respect, or NULL. */
const lp_mca_cpu *lp_mca_model_for(const lp_mca_cpu *cpu, const GArray *operations);
