/* index.html: plots/report.html with its style, its scripts and one recording's data. */
#pragma once

#include "analysis/summary.h"
#include "plots/figures.h"

/* The folder must exist. Without `with_sources` the page holds no source text. */
gboolean lp_html_write(const lp_summary *summary, const lp_figures *figures, gboolean with_sources,
                       const char *dir, GError **error);
