/* The rule `first-touch`: one thread takes the page faults of memory that others work on. */
#pragma once

#include "analysis/findings/finding.h"

lp_finding_source lp_find_first_touch;
