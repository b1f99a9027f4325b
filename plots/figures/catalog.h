/* Every table and figure of a report folder, but for the topics of analysis/views/probe_tables.h.
 */
#pragma once

#include "analysis/query/query.h"
#include "analysis/summary/report_tables.h"
#include "plots/figures/variables/common.h"

typedef struct {
    const char *name;  /* of its files: NAME.csv, NAME.gp and NAME.svg */
    const char *reads; /* the table that it draws, if that is not called NAME */

    /* Where its table comes from. With neither, that is the summary or an earlier row. */
    lp_query query;
    lp_table_maker *ask;
    lp_condition *applies; /* whether to ask at all; NULL for always */

    /* For NAME.gp, which ends in the file of that name in gp/report. NULL for only a table. */
    lp_preamble *variables;

    /* The script's `heading`, and that of a section of index.html with the drawing and its table.
     * NULL where the page has an interactive view of its own, or shows nothing. */
    const char *caption;
} lp_figure;

/* Ends with a row whose name is NULL. */
extern const lp_figure lp_figure_catalog[];

static inline const char *lp_figure_table_name(const lp_figure *figure)
{
    return figure->reads ? figure->reads : figure->name;
}
