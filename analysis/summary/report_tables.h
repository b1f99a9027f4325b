/* The questions of a report beyond those of its summary, and whether a recording can answer each.
 */
#pragma once

#include "analysis/summary/summary.h"

typedef gboolean lp_condition(const lp_summary *summary);
typedef lp_table *lp_table_maker(const lp_summary *summary, GError **error);

/* As in analysis/findings/finding_table.h. */
lp_table_maker lp_ask_findings;

/* As in analysis/ranks/efficiency_table.h. */
lp_condition lp_has_efficiency;
lp_table_maker lp_ask_efficiency;

/* As in analysis/ranks/rank_tables.h. */
lp_condition lp_has_ranks, lp_has_timed_ranks;
lp_table_maker lp_ask_ranks, lp_ask_rank_functions;

/* As in analysis/ranks/mpi_tables.h. */
lp_condition lp_has_mpi_calls, lp_has_mpi_ranks;
lp_table_maker lp_ask_mpi_matrix, lp_ask_mpi_sizes, lp_ask_mpi_time;

/* As in analysis/ranks/region_loads.h. */
lp_condition lp_has_parallel_regions;
lp_table_maker lp_ask_parallel_regions, lp_ask_serial;

/* A row for each step, lane and activity that has samples, sorted by those. Its columns: `time` and
 * `seconds`, the step's start and length; `lane`, from 0 and below LP_MOST_LANES; `activity`;
 * `members`, the ranks or else threads that the lane adds up; `label`, as "rank 3" or "threads
 * 0-7"; and the values of any report, with `off_cpu_ns` after --off-cpu.
 * seconds_est / seconds / members is the CPUs that were busy. */
lp_condition lp_has_timeline;
lp_table_maker lp_ask_timeline;

/* As in analysis/views/heap_size.h. */
lp_condition lp_has_heap_size;
lp_table_maker lp_ask_heap_size;
