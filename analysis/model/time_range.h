/* How much of a program's run a recording covers. */
#pragma once

#include "analysis/model/profile.h"

/* The elapsed time that a file covers; NAN for an import without times. */
double lp_part_seconds(const lp_part *part);

/* That of one run. Ranks run side by side, and the files of a rank one after the other. */
double lp_run_seconds(const lp_profile *profile);

/* How long it was measured, if attaching, --duration or a choice of periods has cut that out of a
 * longer run; else 0. */
double lp_stretch_seconds(const lp_profile *profile);

/* When the interval that holds a moment begins, after the start of the run. */
uint64_t lp_slot_start_ns(const lp_part *part, uint64_t time_us, uint64_t interval_ns);
