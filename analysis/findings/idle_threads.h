/* The rules for OpenMP threads that idle: `serial-code`, and `load-imbalance` and
 * `shifting-imbalance` within a parallel region. */
#pragma once

#include "analysis/findings/finding.h"

lp_finding_source lp_find_idle_threads;
