/* Adds up a profile's samples by key. Memory grows with the distinct sites, not the samples. */
#pragma once

#include "analysis/query/group_options.h"

/* Reads the parts on all allowed cores. */
lp_grouping *lp_group_samples(const lp_question *question, const lp_group_options *options,
                              GError **error);
