/* The waiting in a recording's MPI calls, and its causes, as two events that no recorder wrote.
 * docs/efficiency.md has the method. */
#pragma once

#include "analysis/waits/delays.h"

/* The module of waiting that a rank has caused while it had no samples. */
#define LP_UNSAMPLED_MODULE "[not sampled]"

/* Those of the two events, and NULL. */
extern const char *const lp_wait_columns[];

typedef struct lp_waits lp_waits;

/* Adds the records of `mpi_wait_ns` and `caused_wait_ns` to the parts that have `mpi_ns`, as their
 * last two events. */
lp_waits *lp_waits_trace(const GPtrArray *parts, const lp_delay_options *options);
void lp_waits_free(lp_waits *waits);

/* As lp_part_visit, with the samples of those two as well. `waits` may be NULL. */
gboolean lp_waits_visit(const lp_waits *waits, const lp_part *part, lp_sample_visitor *visit,
                        void *data, GError **error);

/* Of lp_delay: what the part's threads have caused. NULL if it has no MPI calls. */
const GArray *lp_delays_in(const lp_waits *waits, const lp_part *part);

/* 0 if the thread is no rank's. */
uint64_t lp_thread_rank_from_1(const lp_part *part, uint64_t thread);
