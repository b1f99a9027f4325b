/* The round paces at which programs repeat themselves, and how well a sampling period stays out of
 * step with them. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* For lp_resonance, in the event's own unit. */
GArray *lp_paces_in_ns(void);
GArray *lp_paces_in_cycles(double clock_hz);

/* Grows with the errors that samples at this period make in the shares of loops at those paces.
 * The sum is given up once it is above `limit`. */
double lp_resonance(uint64_t period, const GArray *paces, double limit);
