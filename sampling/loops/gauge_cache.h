/* Decides which functions are worth decoding, and keeps their gauges.
 *
 * The hottest come first, for as long as the budget lasts, and take the memory of much colder ones.
 * Old samples count ever less, so the choice follows a program's phases. Whatever fails is left
 * without gauges. */
#pragma once

#include "sampling/loops/gauge_maker.h"
#include "sampling/loops/reduction.h"

/* What all decoding together may have taken when a further piece of it begins. */
typedef struct {
    uint64_t first_ns; /* of CPU time, from the start */
    double share;      /* of the elapsed time, on top of that */
    size_t map_bytes, gauge_bytes;
} lp_gauge_allowance;

typedef struct {
    lp_gauge_allowance hot; /* for code with at least a twentieth of the samples */
    lp_gauge_allowance warm;
} lp_gauge_budget;

typedef struct lp_gauge_cache lp_gauge_cache;

lp_gauge_cache *lp_gauge_cache_new(const lp_gauge_budget *budget);
void lp_gauge_cache_free(lp_gauge_cache *cache);

/* Tells of a sample. The module must outlive the cache. */
void lp_gauge_cache_count(lp_gauge_cache *cache, const lp_module *module, uint64_t offset,
                          uint64_t time_ns);

/* Takes what has been made meanwhile, and orders what is due, for at most so long. Returns whether
 * something is still being made. */
gboolean lp_gauge_cache_work(lp_gauge_cache *cache, uint64_t patience_ns);

/* Valid until the next lp_gauge_cache_work(). */
typedef struct {
    const lp_routine *routine;
    const lp_gauges *gauges;
    lp_loop_habits *habits;
    unsigned machine;
    uint64_t address; /* of the offset */
} lp_gauged_place;

/* FALSE if the code there has no gauges, or none yet. */
gboolean lp_gauge_cache_find(lp_gauge_cache *cache, const lp_module *module, uint64_t offset,
                             lp_gauged_place *place);
