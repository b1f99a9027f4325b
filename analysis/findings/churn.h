/* The rule `allocation-churn`: memory goes back to the kernel, and is faulted in again and again.
 */
#pragma once

#include "analysis/findings/finding.h"

lp_finding_source lp_find_allocation_churn;
