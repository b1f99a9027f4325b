/* Writing the report folder, which `run` shares with `plot`. */
#pragma once

#include "analysis/summary.h"

#define LP_NO_SOURCE_FLAG(target)                                                                  \
    LP_FLAG("no-source", 0, target, "Do not copy source files into the recording")

/* Into `out`, or into the recording's report/ if that is NULL; then says where it is. Also adds
 * to the recording the debug files and sources that the summary has needed. */
gboolean lp_write_report(const lp_summary *summary, const char *out, gboolean with_sources,
                         GError **error);
