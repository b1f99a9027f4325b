/* A core's clock rate, without a counter. */
#pragma once

/* Times a chain of additions that each wait for the one before, and so take a cycle. */
double lp_measure_clock_hz(void);

/* The same in some 50 microseconds, for this moment; 0 if that fails. */
double lp_glance_at_clock_hz(void);
