/* The periods of a recording made with --rotate. */
#pragma once

#include "recording/part.h"

typedef struct {
    gboolean is_given, is_last; /* the latter: only the latest that is complete */
    uint64_t first, last;
} lp_period_range;

/* Takes "@3", "@3-5", "@3-" or "@last" off a name, unless a file has that very name. */
char *lp_split_periods(const char *name, lp_period_range *range);

/* Keeps a recorder that still runs from taking periods away while they are read. Closes those that
 * have just gone. */
void lp_hold_periods(GPtrArray *parts);

/* Closes the parts outside the range, and joins each recorder's others into one. Adds a
 * sentence to `problems` if some periods of the range are not there. */
gboolean lp_join_periods(GPtrArray *parts, lp_period_range range, GPtrArray *problems,
                         GError **error);
