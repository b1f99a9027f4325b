/* A table as text: for a terminal, as CSV, JSON or Markdown. */
#pragma once

#include "analysis/base/table.h"

#include <stdio.h>

#define LP_PLOT_ERROR g_quark_from_static_string("lp-plot")

typedef struct {
    const char *name;
    /* The caller looks for write errors on the stream. */
    void (*write)(const lp_table *table, FILE *out);
    gboolean holds_notes; /* else the caller prints them on stderr */
    gboolean for_people;  /* so it may leave out rows */
    gboolean is_plain;    /* text for a terminal, for which a command may have its own layout */
    gboolean is_full;     /* such text, in which no column, name or note is cut */
    gboolean of_places;   /* it needs the columns `file` and `line` */
} lp_format;

/* "table", "full", "csv", "json" or "markdown", in any letter case. The error lists them. */
const lp_format *lp_format_find(const char *name, GError **error);

/* The same for a table of code, which can also be "quickfix". */
const lp_format *lp_format_find_for_code(const char *name, GError **error);
