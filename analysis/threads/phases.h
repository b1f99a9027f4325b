/* Tells for each sample in which parallel region it fell, and whether other threads worked beside
 * it. docs/efficiency.md has the rules. This looks up no symbol, so any thread may do it. */
#pragma once

#include "analysis/threads/teams.h"

typedef enum {
    LP_NO_THREADING, /* it waits, or its thread is in no team */
    LP_SERIAL,       /* outside any region */
    LP_ALONE,        /* within one, while the other threads idle */
    LP_TOGETHER,
    LP_THREADINGS,
} lp_threading;

/* A region's number and an lp_threading in one. It is 0 for neither. */
typedef uint64_t lp_phase;

static inline unsigned lp_phase_region(lp_phase phase)
{
    return (unsigned)(phase / LP_THREADINGS);
}

static inline lp_threading lp_phase_threading(lp_phase phase)
{
    return (lp_threading)(phase % LP_THREADINGS);
}

typedef struct lp_phase_finder lp_phase_finder;

/* NULL if the part has no team. */
lp_phase_finder *lp_phase_finder_new(const lp_omp_teams *teams, const lp_part *part);
void lp_phase_finder_free(lp_phase_finder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_phase_finder, lp_phase_finder_free)

/* One for each sample of the part's next chunk. The caller frees them. */
lp_phase *lp_find_phases(lp_phase_finder *finder, const lp_sample *samples, size_t count);
