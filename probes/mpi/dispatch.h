/* Where every wrapper goes: passes a call on, and measures it if it is the program's. */
#pragma once

#include "probes/mpi/calls.h"

/* `caller` is LP_CALLER. Returns what the hidden function does. */
int lp_mpi_dispatch(const lp_mpi_entry *entry, uint64_t caller, lp_word *arguments);
