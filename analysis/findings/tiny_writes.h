/* The rule `tiny-writes`: a line pays for a call on every few bytes of output. */
#pragma once

#include "analysis/findings/finding.h"

lp_finding_source lp_find_tiny_writes;
