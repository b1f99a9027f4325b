/* The report folder: CSV files, gnuplot scripts that read them, and the scripts' SVG. */
#pragma once

#include "analysis/views/probe_tables.h"
#include "analysis/views/timeline.h"
#include "plots/files/destination.h"

/* As in plots/files/manifest.h. */
#define LP_REPORT_SET "report"

typedef struct {
    const char *column; /* "cache_misses" */
    const char *label;  /* "cache misses (L3)" */
    const char *native; /* "MEM_LOAD_RETIRED:L3_MISS", or NULL */
} lp_measure;

typedef struct {
    const char *title;   /* the command, of any length */
    const char *caption; /* one line: what was sampled, on which CPU */
    const char *caveat;  /* one more, on lost or multiplexed samples; or NULL */
    gboolean skid;       /* line figures are blurred, and their plots must say so */
    gboolean spins;      /* some of the samples are waiting */
    gboolean simulated;  /* `misses` come from Callgrind */
    gboolean estimated;  /* `ipc_est` stands in for `ipc` */
    lp_measure mpki;     /* the rate of cache misses; its column is NULL if there is none */
    lp_measure first;    /* the event behind `percent` */
    /* Up to three measured events that stand for trouble; a NULL column ends them. */
    lp_measure misses[4];
    /* By function and by line, hottest first; by package, numa, l3, core and cpu, in that order. */
    const lp_table *functions, *lines, *cores;
    const lp_table *loops; /* or NULL */
    const lp_table *ranks,
        *rank_functions;    /* of a job, as in analysis/ranks/rank_tables.h; or NULL */
    const lp_table *counts; /* of `stat`, in place of all those */
    /* NULL if the samples have no times. A row for each step, lane and activity that has samples,
     * sorted by those. Its columns: `time` and `seconds`, the step's start and length; `lane`, from
     * 0 and below LP_MOST_LANES; `activity`; `members`, the ranks or else threads that the lane
     * adds up; `label`, as "rank 3" or "threads 0-7"; and the values of any report, with
     * `off_cpu_ns` after --off-cpu. seconds_est / seconds / members is the CPUs that were busy. */
    const lp_table *timeline;
    lp_stretch stretch;        /* that it covers */
    double delay_seconds;      /* nothing was measured before this */
    gboolean paused;           /* nor at some other times, which are not known */
    const GArray *topics;      /* of lp_topic; or NULL */
    const lp_table *heap_size; /* as in plots/figures/variables/heap_size.h; or NULL */
    gboolean heap_is_sampled;
} lp_figures;

/* Renders SVG if gnuplot is on PATH; if it is not, or if it fails, that is a sentence added to
 * `warnings` (of char *), not an error. */
gboolean lp_figures_write(const lp_figures *figures, lp_destination *to, GPtrArray *warnings,
                          GError **error);

/* Writes and draws as NAME.gp the time series of `counts`, which the folder has in a CSV file. */
gboolean lp_figures_write_series(const lp_figures *figures, const char *name, const char *csv,
                                 lp_destination *to, GPtrArray *warnings, GError **error);

/* Writes a table as NAME.csv, and plots/NAME.gp after `variables` as NAME.gp, which it renders
 * like lp_figures_write. Without variables there is nothing to draw. */
gboolean lp_figure_write(const char *name, const lp_table *table, const char *variables,
                         lp_destination *to, GPtrArray *warnings, GError **error);

/* Removes a recording's report: the files that are still lastprof's, and the folder if that
 * empties it. */
void lp_figures_remove(const char *dir);
