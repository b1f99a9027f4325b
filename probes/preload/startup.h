/* Starts the library: in its constructor, or at the first replaced call before that. */
#pragma once

#include "probes/preload/process.h"

/* Returns the LP_PROBE_ bits. */
uint32_t lp_start(void);

/* Other libraries' constructors may run before ours. */
static inline bool lp_is_on(uint32_t probe)
{
    uint32_t probes = atomic_load_explicit(&lp_probes, memory_order_relaxed);
    return probes & probe && !lp_is_inside && (probes != UINT32_MAX || lp_start() & probe);
}
