/* `run --roofline`: measures the ceilings once the program has ended, if none are kept. */
#pragma once

#include "cli/launch/session.h"

/* Says so before the run if no rank of this job will be able to. */
void lp_roofline_foresee(const lp_launch *launch);

/* For the one process that concludes the job. Adds them to the recording, or says why not. */
void lp_roofline_complete(const lp_session *session);
