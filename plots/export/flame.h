/* A call tree as a flame graph, with the outermost calls on top. It is laid out and drawn here
 * alone; flame.js moves and dims these frames, in the SVG file and in the HTML page alike. */
#pragma once

#include "analysis/views/tree.h"
#include "plots/files/destination.h"

#include <jansson.h>
#include <stdio.h>

#define LP_MOST_FRAMES 2000

/* For drawFlame: {"total", "height", "markup"}, the last being the content of an <svg> of any
 * width. `tree` is from lp_tree_run. Widths are the event's weight. Only the heaviest calls are
 * drawn; the others stay in their callers' widths, where a search still finds them. */
json_t *lp_flame_data(const lp_table *tree, const lp_profile_event *event, unsigned most_frames);

/* A colour of the caller's own, with its meaning. */
typedef struct {
    const char *colour, *label;
} lp_swatch;

/* The SVG file. With swatches, which end with a NULL colour, the tree's columns `colour` and
 * `remark` give each call's fill and figures. */
void lp_flame_print(const lp_table *tree, const lp_profile_event *event, const char *title,
                    const lp_swatch *swatches, FILE *out);

/* Writes flamegraph.svg, of the first event. Does nothing without stacks. */
gboolean lp_flame_write(const lp_question *question, lp_destination *to, GError **error);
