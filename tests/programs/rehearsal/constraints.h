/* Which counters an event may use, and whether several events fit together. */
#pragma once

#include "machine.h"

typedef struct {
    uint64_t counters;  /* the general ones from bit 0, the fixed from 32, the metrics from 48 */
    bool is_pair;       /* it takes the next counter too */
    bool is_corrupting; /* to the counters of Haswell's other thread */
} constraint;

constraint constraint_of(const core *core, uint64_t code, unsigned precise_ip);

/* `is_trial` is for the check at perf_event_open, which knows nothing of the other thread. */
bool fit_together(const core *core, const constraint *events, size_t count, bool is_trial);
