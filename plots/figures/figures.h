/* A report's CSV files, the gnuplot scripts that read them, and the scripts' SVG. `catalog` is
 * lp_figure_catalog or a table like it; `warnings` is as in lp_drawings_render. */
#pragma once

#include "plots/figures/catalog.h"
#include "plots/files/destination.h"

/* As in plots/files/manifest.h. */
#define LP_REPORT_SET "report"

/* Adds to a report of samples the table of each figure that applies to its recording. */
gboolean lp_figures_ask(const lp_figure *catalog, lp_report *report, GError **error);

/* Writes each figure whose table the report has, and each of its topics. */
gboolean lp_figures_write(const lp_figure *catalog, const lp_report *report, lp_destination *to,
                          GPtrArray *warnings, GError **error);

/* Writes and draws as NAME.gp the time series of "counts", which the folder has in a CSV file. */
gboolean lp_figures_write_series(const lp_report *report, const char *name, const char *csv,
                                 lp_destination *to, GPtrArray *warnings, GError **error);

/* Writes a table as NAME.csv, and NAME.gp of plots/figures/gp after `variables`, and draws it.
 * Without variables there is nothing to draw. */
gboolean lp_figure_write(const char *name, const lp_table *table, const char *variables,
                         lp_destination *to, GPtrArray *warnings, GError **error);

/* Removes a recording's report: the files that are still lastprof's, and the folder if that
 * empties it. */
void lp_figures_remove(const char *dir);
