/* index.html: plots/report.html with its style, its scripts and one recording's data. */
#pragma once

#include "analysis/summary.h"
#include "plots/figures.h"

gboolean lp_html_write(const lp_summary *summary, const lp_figures *figures, lp_destination *to,
                       GError **error);
