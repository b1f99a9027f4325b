/* The files of `diff -o DIR`. `warnings` is as in lp_figures_write. */
#pragma once

#include "analysis/diff/scaling.h"
#include "analysis/diff/times.h"
#include "plots/files/destination.h"

/* diff.csv, diff.gp and diff.svg: the rows that changed most, before and after. */
gboolean lp_diff_plot(const lp_diff *diff, const lp_times *times, lp_destination *to,
                      GPtrArray *warnings, GError **error);

/* flamegraph.svg, from a diff by calls: both sides' trees on one scale, coloured by change. */
gboolean lp_diff_flame(const lp_diff *calls, lp_destination *to, GError **error);

/* scaling.csv, scaling.gp and scaling.svg. */
gboolean lp_scaling_plot(const lp_scaling *scaling, const char *command, lp_destination *to,
                         GPtrArray *warnings, GError **error);
