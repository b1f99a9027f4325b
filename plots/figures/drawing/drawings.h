/* The gnuplot scripts of one folder: written one by one, then drawn together. */
#pragma once

#include "analysis/base/table.h"
#include "plots/files/destination.h"

typedef struct lp_drawings lp_drawings;

lp_drawings *lp_drawings_new(lp_destination *to);
void lp_drawings_free(lp_drawings *drawings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_drawings, lp_drawings_free)

/* Writes NAME.csv. */
gboolean lp_drawings_add_table(lp_drawings *drawings, const char *name, const lp_table *table,
                               GError **error);

typedef struct {
    const char *name;      /* NAME.gp draws NAME.svg */
    const char *csv;       /* the name of the file that it reads */
    const char *variables; /* assignments, from plots/figures/drawing/script.h */
    const char *source;    /* SOURCE.gp of plots/figures/gp follows them */
} lp_drawing;

gboolean lp_drawings_add_script(lp_drawings *drawings, lp_drawing drawing, GError **error);

/* Renders SVG if gnuplot is on PATH. If it is not, or if it fails, that is a sentence added to
 * `warnings` (of char *), not an error. */
void lp_drawings_render(const lp_drawings *drawings, GPtrArray *warnings);
