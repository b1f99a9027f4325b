/* What each event code means on each design of core. */
#pragma once

#include "machine.h"

#define CMASK(n) ((uint64_t)(n) << 24)
#define EDGE (UINT64_C(1) << 18)
#define ANY_THREAD (UINT64_C(1) << 21)
#define INVERT (UINT64_C(1) << 23)

typedef struct {
    bool is_known;
    bool has_pebs; /* matters only up to Skylake: later, all events have it */
    double per_cycle;
} meaning;

/* A code that is not known counts nothing. */
meaning meaning_of(const core *core, uint64_t code);

/* One of those that the top-down register supplies, in a group led by the slots. */
bool is_metric(const core *core, uint64_t code);
