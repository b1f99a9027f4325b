/* A report's figures, written as the commands write them. */
#pragma once

#include "plots/figures/figures.h"

static inline gboolean write_figures(const lp_report *report, const char *dir, GPtrArray *warnings,
                                     GError **error)
{
    g_autoptr(lp_destination) to = lp_destination_open(dir, LP_REPORT_SET, error);
    return to && lp_figures_write(lp_figure_catalog, report, to, warnings, error) &&
           lp_destination_publish(to, LP_PUBLIC, warnings, error);
}
