#pragma once

#include "plots/figures/variables/common.h"

lp_preamble lp_preamble_source;
