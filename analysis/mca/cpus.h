/* What LLVM calls a recorded CPU, and how to tell that llvm-mca has a model of just that one. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name; /* as for -mcpu */
    unsigned machine; /* EM_X86_64 or EM_AARCH64 */
    /* The names of all units of its own model begin with this. LLVM accepts many more CPUs than it
     * has models of, and takes another's without a word. */
    const char *prefix;
    /* The rest of those names, as for lp_is_one_of(): */
    const char *load_units, *store_units;
} lp_mca_cpu;

/* From a machine's hwloc XML, which may be damaged. NULL if LLVM has no model of its CPU, or if it
 * has Arm cores of several kinds. A hybrid x86 CPU is taken for its faster cores. */
const lp_mca_cpu *lp_mca_cpu_of(const char *topology_xml);
