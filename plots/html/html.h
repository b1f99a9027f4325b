/* index.html: plots/html/report.html with its style, its scripts and one recording's data. */
#pragma once

#include "analysis/summary/summary.h"
#include "plots/figures/figures.h"

gboolean lp_html_write(const lp_summary *summary, const lp_figures *figures, lp_destination *to,
                       GError **error);
