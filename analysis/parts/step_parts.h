/* The parts that a step would have, had it been recorded alone. */
#pragma once

#include "analysis/parts/steps.h"

/* The caller takes the parts of the array. They read the files of the step's own, which must
 * outlive them. */
GPtrArray *lp_parts_of_step(const lp_job_step *step);
