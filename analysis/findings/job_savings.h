/* What the cure of a loop saves where ranks or OpenMP threads wait for each other. */
#pragma once

#include "analysis/findings/finding.h"

/* Sets the savings of verdicts from their shares and speed-ups, and from who runs their code. It
 * leaves them as they are if the run has neither ranks nor OpenMP threads. */
void lp_find_job_savings(const lp_finding_input *input, lp_finding *const *findings,
                         unsigned count);
