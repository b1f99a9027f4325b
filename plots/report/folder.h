/* A whole report: where it goes, all its files, and who may read them. Sentences on files that were
 * in the way, or that could not be drawn, are added to `warnings` (of char *). */
#pragma once

#include "analysis/summary/report.h"
#include "plots/files/audience.h"

/* Whether `out` is NULL or another name for the recording's own report/. */
gboolean lp_report_stays_in_recording(const lp_profile *profile, const char *out);

/* Asks for the tables that the report lacks, and writes it into `out`, or into the recording's
 * report/ if that is NULL. Returns the folder that it took, with a final slash; NULL on error. */
char *lp_report_write(lp_report *report, const char *out, GPtrArray *warnings, GError **error);

/* For a report of counts whose table is in a CSV file already: just its plot, beside that. */
gboolean lp_report_write_beside(const lp_report *report, const char *csv_path, GPtrArray *warnings,
                                GError **error);
