/* The rate of a core's clock during a run, for recordings that count no cycles.
 *
 * It is measured at a few moments, ever further apart, once the program has started. Together they
 * take about half a millisecond. */
#pragma once

#include "recording/writer.h"

enum { LP_CLOCK_GLANCES = 10 };

/* Starts as all zeros. */
typedef struct {
    double rates_hz[LP_CLOCK_GLANCES];
    unsigned count;
    uint64_t due_ns;
} lp_clock_watch;

/* Measures if that is due, and then updates the run's record. */
void lp_clock_watch_update(lp_clock_watch *watch, lp_writer *writer, uint64_t elapsed_ns);

/* Notes a rate, which may be 0 for none, and gives the best estimate so far; or 0. */
double lp_clock_watch_add(lp_clock_watch *watch, double rate_hz);
