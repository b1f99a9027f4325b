/* Whether what a part's counters say of an event can be believed. */
#pragma once

#include "recording/part.h"

/* Why the event's counter gives no figures; or NULL. */
const char *lp_why_uncounted(const lp_part *part, const lp_event_record *event);

/* Why its samples do not stand for what the counter has counted; or NULL. */
const char *lp_why_unsampled(const lp_part *part, const lp_event_record *event);
