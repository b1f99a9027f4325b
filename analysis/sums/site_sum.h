/* The samples of one site, added up. */
#pragma once

#include "analysis/base/ratio.h"
#include "recording/sample.h"

typedef struct {
    lp_sample at; /* the needed columns; event is an lp_site_kind, time_us an lp_slot_start_ns */
    lp_tally tallies[]; /* by the event's index in the profile */
} lp_site_sum;
