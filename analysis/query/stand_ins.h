/* What stands in for counters: the figures of a simulation or a model. A source gives each of its
 * events and metrics a role, and reports ask by role, so a new source needs no code in them. */
#pragma once

#include "analysis/model/profile.h"

/* The event that stands in for a portable one, or NULL. */
const lp_profile_event *lp_stand_in_event(const lp_profile *profile, const char *role);

/* Likewise for "ipc", "cycles", or the rate of a kind of miss. */
const lp_profile_metric *lp_stand_in_metric(const lp_profile *profile, const char *role);

/* Whether there is one for instructions, without which the others say little. */
gboolean lp_has_stand_ins(const lp_profile *profile);

typedef struct {
    const char *role, *rate_role; /* of its count, and of that in 1,000 instructions */
    const char *label;
    double cost; /* a rough price in instructions, only to tell which kinds matter to a program */
} lp_miss_kind;

enum { LP_MISS_KINDS = 3 };

/* The nearest cache's first. */
extern const lp_miss_kind lp_miss_kinds[LP_MISS_KINDS];

/* The metric that stands in for IPC, if it has figures and the counters give none; else NULL. */
const lp_profile_metric *lp_ipc_stand_in(const lp_profile *profile);

/* Its figure for the whole run, over the time in user mode; NAN if there is none, or if the
 * simulation did other work. */
double lp_estimated_ipc(const lp_profile *profile);

/* That metric's column, or else the counters'. */
const char *lp_ipc_column(const lp_profile *profile);
