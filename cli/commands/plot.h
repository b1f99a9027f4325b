/* Writing the report folder, which `run` shares with `plot`. */
#pragma once

#include "analysis/summary/summary.h"

#define LP_NO_SOURCE_FLAG(target)                                                                  \
    LP_FLAG("no-source", 0, target, "Show no source text, and copy none into the recording")

/* Into `out`, or into the recording's report/ if that is NULL; then says where it is. Also adds
 * to the recording the debug files and sources that the summary has needed. */
gboolean lp_write_report(const lp_summary *summary, const char *out, GError **error);

/* The same for the table of a counts-only recording; or, if the table is in a CSV file already,
 * just its plot beside that. */
gboolean lp_write_counts(const lp_question *question, const lp_table *counts, const char *out,
                         const char *csv_path, GError **error);
