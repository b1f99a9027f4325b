/* The variables of the figures with a lane for each rank or thread. */
#pragma once

#include "plots/figures/variables/common.h"

lp_preamble lp_preamble_timeline;
lp_preamble lp_preamble_timeline_ipc;
lp_preamble lp_preamble_timeline_misses;
