/* Multiplexing. An event's turns on the counters are smoothed into a steady share of the time. */
#pragma once

#include "event.h"

/* For an enabled hardware event among `all`. */
double share_of(const event *wanted, const event *all);
