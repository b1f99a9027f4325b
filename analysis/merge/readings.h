/* Fewer loop readings that say the same, so that they do not keep equal samples apart. */
#pragma once

#include "recording/sample.h"

#include <glib.h>

typedef struct {
    lp_sample sample;
    uint64_t count, first_us, last_us;
} lp_repeated_sample;

/* Sorted samples that differ only in their readings are replaced by as many, but of a few kinds.
 *
 * Each of the three fields keeps its count of each level and kind. Extents and advances keep their
 * sum, within the rounding of recording/loop_reading.h, and extents their maximum. Steps keep their
 * values, unless one access has many. Which readings shared a sample is lost. Returns a new array
 * of lp_repeated_sample, in the same order. */
GArray *lp_pool_readings(const lp_repeated_sample *samples, size_t count);
