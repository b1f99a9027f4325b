/* A plan's events, opened on each CPU for a process and all that it starts, or for what runs. */
#pragma once

#include "sampling/record/sampler.h"

/* They start in the first gear when the process calls exec, or at once for the setup's `running`.
 * The setup must outlive the sampler. */
lp_sampler *lp_perf_sampler_open(const lp_setup *setup, pid_t pid, unsigned gears, GError **error);
