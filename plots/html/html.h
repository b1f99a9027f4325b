/* index.html: plots/html/report.html with its style, its scripts and one recording's data. */
#pragma once

#include "plots/figures/catalog.h"
#include "plots/files/destination.h"

/* Of a report of samples, after its figures have been drawn in `to`. */
gboolean lp_html_write(const lp_figure *catalog, const lp_report *report, lp_destination *to,
                       GError **error);
