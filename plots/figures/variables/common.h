/* The variables that the .gp files expect. */
#pragma once

#include "plots/figures/figures.h"

/* Appends the variables of one figure of `table`. FALSE if it would have nothing to show. */
typedef gboolean lp_preamble(GString *script, const lp_figures *figures, const lp_table *table);

lp_preamble lp_preamble_functions, lp_preamble_lines, lp_preamble_misses, lp_preamble_source,
    lp_preamble_loops, lp_preamble_cores, lp_preamble_ranks, lp_preamble_rank_ipc,
    lp_preamble_rank_functions, lp_preamble_intervals, lp_preamble_timeline,
    lp_preamble_timeline_ipc, lp_preamble_timeline_misses, lp_preamble_heap_size;

gboolean lp_preamble_topic(GString *script, const lp_topic *topic);

/* Of a topic's value: "ns", "bytes", "percent" or "count". */
const char *lp_topic_unit(const char *column);

/* Sets `rows` to those with the most of a column. FALSE if none has any. */
gboolean lp_set_top_rows(GString *script, const lp_table *table, const char *column);

/* What every figure has: the command, the caption and the first event. */
void lp_preamble_common(GString *script, const lp_figures *figures);
