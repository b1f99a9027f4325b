/* A profile's call tree as a table. */
#pragma once

#include "analysis/query/query.h"

typedef struct {
    lp_query query;   /* its `where` and times; `sort` names the column that orders siblings */
    gboolean by_line; /* as in lp_calls_new */
    const char *callers_of; /* a function, as --where takes it, for the tree from there upwards */
    double least_percent;  /* of the first event, below which a call and its callees are left out */
    gboolean stops_at_mpi; /* what a call of MPI calls counts as its own */
} lp_tree_query;

/* A row per call, each followed by its callees, the heaviest first. Its keys are depth, node,
 * parent (a node; empty at depth 0), function, file, line (with `by_line`) and module. The plain
 * value columns are the call's own, and there are _inclusive ones. In a tree of callers both are
 * those of the function at the root, as far as it was reached by that way.
 *
 * A profile without stacks gives only the inlined calls. */
lp_table *lp_tree_run(const lp_question *question, const lp_tree_query *query, GError **error);

/* For those who cannot do with that. */
gboolean lp_check_stacks(const lp_profile *profile, GError **error);

/* An event that a tree can be ordered by, by name or column; the first for NULL. */
const lp_profile_event *lp_tree_event(const lp_profile *profile, const char *name, GError **error);
