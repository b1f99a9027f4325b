/* How a PMU's driver describes its events in sysfs: format/ has the bits of each term, such as
 * umask, and events/ has names for lists of terms. */
#pragma once

#include "counters/catalog/error.h"

#include <stdint.h>

/* config, config1 and config2 of perf_event_attr. */
typedef struct {
    uint64_t words[3];
} lp_configs;

/* Whether the driver in that folder has such a term. */
gboolean lp_term_exists(const char *pmu_dir, const char *name);

/* Sets the bits of NAME=VALUE, or of NAME, which stands for NAME=1. */
gboolean lp_term_apply(const char *pmu_dir, const char *term, lp_configs *configs, GError **error);

/* The terms of one of the driver's named events; NULL if it has no such event. */
char **lp_terms_of_event(const char *pmu_dir, const char *name);
