/* A run in steps of time, by rank or else thread. analysis/summary/report_tables.h describes the
 * table. */
#pragma once

#include "analysis/base/table.h"
#include "analysis/model/profile.h"
#include "analysis/model/question.h"

#define LP_MOST_LANES 32
#define LP_MOST_STEPS 2000

/* Whether the samples have times. */
gboolean lp_profile_has_steps(const lp_profile *profile);

lp_table *lp_tabulate_steps(const lp_question *question, GError **error);

typedef struct {
    double from, to; /* seconds after the start */
} lp_stretch;

/* The run, or what --from and --to leave of it. */
lp_stretch lp_asked_stretch(const lp_question *question);
