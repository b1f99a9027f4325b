/* The variables of heap_size.gp. */
#pragma once

#include "plots/figures/variables/common.h"

lp_preamble lp_preamble_heap_size;
