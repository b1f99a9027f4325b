/* The execution units in llvm-mca's report, which is JSON. */
#pragma once

#include "analysis/mca/cpus.h"

#include <jansson.h>

/* Whether they are those of this CPU's own model. */
gboolean lp_mca_has_units_of(const json_t *report, const lp_mca_cpu *cpu);

typedef struct {
    double cycles;     /* for which one pass through the region keeps it busy */
    const char *words; /* such as "the divider" */
} lp_mca_unit;

/* The region consists of copies of a loop with this array of lp_operation. */
lp_mca_unit lp_mca_busiest_unit(const json_t *report, const json_t *region, const lp_mca_cpu *cpu,
                                const GArray *operations);
