/* Samples CPU time where perf events are denied: a library in the program gives each thread a
 * timer, and sends what it finds through probes/timer_protocol.h. */
#pragma once

#include "sampling/record/sampler.h"

typedef struct lp_timers lp_timers;

/* Adds the library to the environment that the program is to start with. `with_probes` says that
 * probes will book addresses too. */
lp_timers *lp_timers_open(const lp_setup *setup, gboolean with_probes, char ***environment,
                          GError **error);
void lp_timers_close(lp_timers *timers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_timers, lp_timers_close)

/* The sampler for the program's process. The timers must outlive it. */
lp_sampler *lp_timers_watch(lp_timers *timers, pid_t pid);
