/* The variables of topic.gp. */
#pragma once

#include "plots/figures/variables/common.h"

/* FALSE if the figure would have nothing to show. */
gboolean lp_preamble_topic(GString *script, const lp_topic *topic);

/* Of a topic's value: "ns", "bytes", "percent" or "count". */
const char *lp_topic_unit(const lp_topic *topic, unsigned value);
