/* What perf_event_open checks, and what the event will count. */
#pragma once

#include "event.h"

/* Fills in the hardware's part of an event that is not yet among `all`. Returns 0 or an errno. */
int admit(event *added, const event *all);
