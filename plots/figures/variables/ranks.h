/* The variables of the figures that compare ranks. */
#pragma once

#include "plots/figures/variables/common.h"

lp_preamble lp_preamble_ranks;
lp_preamble lp_preamble_rank_ipc;
lp_preamble lp_preamble_rank_functions;
