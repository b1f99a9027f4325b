/* The variables that every figure's script begins with, and the form of those that add more. */
#pragma once

#include "analysis/summary/report.h"

enum { LP_CAPTION_WIDTH = 140, LP_EVENT_WIDTH = 50, LP_NAME_WIDTH = 40 };

/* Appends the variables of one figure of `table`. FALSE if it would have nothing to show. */
typedef gboolean lp_preamble(GString *script, const lp_report *report, const lp_table *table);

/* The command, the caption and the first event. */
void lp_preamble_common(GString *script, const lp_report *report);

/* Assigns as much of a text as fits that width. NULL is the empty string. */
void lp_set_shortened(GString *script, const char *variable, const char *text, unsigned width);

const char *lp_measure_label(const lp_measure *measure);
