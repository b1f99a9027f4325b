/* The rule `oversubscribed`: a job has more threads at work than the CPUs that it may use. */
#pragma once

#include "analysis/findings/finding.h"

#define LP_OVERSUBSCRIBED "oversubscribed"

lp_finding_source lp_find_oversubscribed;
