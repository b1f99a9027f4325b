/* What each thread was in, from moment to moment. */
#pragma once

#include "analysis/query/calls.h"
#include "analysis/query/query.h"

typedef struct {
    unsigned thread; /* a row of `threads` */
    const lp_call *call;
    double start_seconds, seconds; /* the start of its slot, and its CPU time within that */
} lp_slice;

typedef struct {
    lp_calls *calls;
    lp_table *threads; /* by rank and thread, with the profile's notes */
    GArray *slices;    /* of lp_slice, by thread and time */
    double slot_seconds;
} lp_timeline;

/* The first event must be a measure of time. */
lp_timeline *lp_timeline_new(const lp_question *question, const lp_query *query, GError **error);
void lp_timeline_free(lp_timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_timeline, lp_timeline_free)
