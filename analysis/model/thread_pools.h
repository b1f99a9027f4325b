/* Libraries that keep threads spinning between their tasks: OpenBLAS, BLIS, MKL and TBB. Unlike
 * MPI they also do the program's work, and they are often stripped, so the machine code must tell
 * which of their functions wait. */
#pragma once

#include "analysis/model/code.h"

/* By a module's path. */
gboolean lp_has_thread_pool(const char *path);

/* Whether the function there spins, and does no arithmetic. It spins if it yields, pauses, or has
 * a loop that only another thread can end. FALSE if it cannot be decoded. */
gboolean lp_function_only_spins(lp_code *code, uint64_t offset);
