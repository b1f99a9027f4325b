/* What samples are to be grouped by, and which of them. */
#pragma once

#include "analysis/model/question.h"
#include "analysis/query/across.h"

typedef struct {
    const GPtrArray *keys; /* of lp_key */
    const lp_filter *filter;
    uint64_t interval_ns;
    lp_across *across; /* or NULL; it is told of every sample, and drops those of no member */
    lp_needs across_needs;
    gboolean self_only;     /* as in lp_query */
    gboolean in_own_code;   /* likewise */
    struct lp_calls *calls; /* for the sites of a call tree */
    const void *context;    /* for keys of the caller's own */
} lp_group_options;
