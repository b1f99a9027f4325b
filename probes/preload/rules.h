/* Remembers the rules of frames, for as long as the code at their addresses stays the same. */
#pragma once

#include "probes/preload/cfi.h"
#include "probes/preload/process.h"

/* Changes whenever a library may be unloaded. What is known of code holds for one value of it. */
extern _Atomic uint64_t lp_code_epoch;

/* The epoch's low half counts the unloadings that are under way. */
static inline bool lp_code_is_steady(uint64_t epoch)
{
    return (uint32_t)epoch == 0;
}

/* Safe in signal handlers. */
lp_frame_rule lp_frame_rule_at(uint64_t address, uint64_t epoch);
