/* The rule `small-messages`: a function pays MPI's latency for every few bytes. */
#pragma once

#include "analysis/findings/finding.h"

lp_finding_source lp_find_small_messages;
