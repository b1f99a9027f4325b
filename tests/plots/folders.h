/* A report's figures, written as the commands write them. */
#pragma once

#include "plots/figures/figures.h"

static inline gboolean write_figures(const lp_figures *figures, const char *dir,
                                     GPtrArray *warnings, GError **error)
{
    g_autoptr(lp_destination) to = lp_destination_open(dir, LP_REPORT_SET, error);
    return to && lp_figures_write(figures, to, warnings, error) &&
           lp_destination_publish(to, LP_PUBLIC, warnings, error);
}
