/* A profile in the formats of other viewers. */
#pragma once

#include "analysis/views/tree.h"

#include <stdio.h>

typedef struct {
    const lp_question *question;
    const lp_profile *profile;     /* the question's */
    const lp_profile_event *event; /* that the user asked for, or the first */
    lp_query query;                /* which samples count */
    const lp_table *tree;          /* from lp_tree_run, ordered by that event; or NULL, and then: */
    lp_notes *notes;               /* for the exporter to add to */
} lp_export;

/* The caller looks for write errors on the stream. */
typedef gboolean lp_exporter(const lp_export *export, FILE *out, GError **error);

lp_exporter lp_export_folded, lp_export_flamegraph, lp_export_callgraph, lp_export_pprof,
    lp_export_trace, lp_export_callgrind;

GBytes *lp_export_bytes(lp_exporter *write, const lp_export *export, GError **error);

typedef struct {
    const char *name;
    lp_exporter *write;
    gboolean needs_stacks, by_line, is_binary;
    gboolean needs_no_tree;
} lp_export_format;

/* In any letter case. The error lists them. */
const lp_export_format *lp_export_format_find(const char *name, GError **error);

/* A tree's rows by column, without looking up names each time. */
typedef struct {
    const lp_table *table;
    int parent, function, file, line, module;
} lp_tree_view;

lp_tree_view lp_tree_view_of(const lp_table *tree);

static inline lp_cell lp_tree_cell(const lp_tree_view *view, unsigned row, int column)
{
    return column < 0 ? lp_number(NAN) : ((const lp_cell *)view->table->rows->pdata[row])[column];
}

/* -1 for an outermost call. */
static inline int lp_tree_parent(const lp_tree_view *view, unsigned row)
{
    return (int)fmax(lp_tree_cell(view, row, view->parent).number, -1);
}

/* Of lp_profile_event: those that have values in a tree, the export's own first. */
GPtrArray *lp_export_events(const lp_export *export);

/* The index of an event's column of self values, or of inclusive ones. */
int lp_tree_column(const lp_table *tree, const lp_profile_event *event, gboolean inclusive);
