/* --launcher: starts the job with a lastprof of the same options in each rank. */
#pragma once

#include "cli/launch/session.h"

/* Launches as often as the measurement needs. Returns the last wait status, or -1 if the launcher
 * never started. */
int lp_run_launcher(const lp_session *session, GError **error);

/* One launch, for a measurement that has its own. The ranks also get `option`, unless it is NULL.
 */
gboolean lp_launcher_start(const lp_session *session, unsigned run, const char *option,
                           GError **error);
lp_program_state lp_launcher_wait(const lp_session *session);
