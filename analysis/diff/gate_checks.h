/* Whether a gate can compare two sides at all. docs/diff.md lists the causes. */
#pragma once

#include "analysis/diff/diff.h"

/* Sets an error that begins "the gate cannot compare", and returns FALSE. */
gboolean lp_gate_cannot(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `has_event` says that the user chose the leading measure. */
gboolean lp_gate_check_sides(const lp_sides *sides, const lp_diff_measure *lead, gboolean has_event,
                             GError **error);

/* Whether there is enough of the leading measure to judge. */
gboolean lp_gate_check_amounts(const lp_diff *diff, GError **error);
