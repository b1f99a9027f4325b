/* Each thread's PAPI counters for the board's events. */
#pragma once

#include "probes/channel.h"

typedef struct lp_thread_counters lp_thread_counters;

/* Loads PAPI and starts the calling thread's counters. NULL, and the board is told why, if that
 * fails or the program has PAPI for itself. Only that thread may read and close them. */
lp_thread_counters *lp_thread_counters_open(lp_board *board);
void lp_thread_counters_close(lp_thread_counters *counters);

bool lp_thread_counters_read(const lp_thread_counters *counters, long long *values);

/* For all threads of the process, also later ones. */
void lp_thread_counters_enable(bool enabled);
