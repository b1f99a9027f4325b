/* One run of llvm-mca over several loops: what it is given, and what its report says. */
#pragma once

#include "analysis/mca/cpus.h"
#include "analysis/mca/listing.h"

typedef struct {
    const lp_mca_listing *listing;
    /* As in lp_pipeline_case, and left as they are if llvm-mca has not understood the loop: */
    double least_cycles, throughput_cycles;
    const char *limit;
} lp_mca_loop;

/* Answers an array of lp_mca_loop. With `loads_wait`, every load waits for all earlier stores; else
 * for none. The error, a phrase that follows the program's name, also tells of a missing model. */
gboolean lp_mca_simulate(const char *program, const lp_mca_cpu *cpu, gboolean loads_wait,
                         GArray *loops, GError **error);

/* The second half of that, given what llvm-mca has printed. */
gboolean lp_mca_read_report(const char *output, const lp_mca_cpu *cpu, GArray *loops,
                            GError **error);
