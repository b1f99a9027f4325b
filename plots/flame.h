/* A call tree as a flame graph, with the outermost calls on top. It is laid out and drawn here
 * alone; flame.js moves and dims these frames, in the SVG file and in the HTML page alike. */
#pragma once

#include "analysis/tree.h"

#include <jansson.h>

/* For drawFlame: {"total", "height", "markup"}, the last being the content of an <svg> of any
 * width. `tree` is from lp_tree_run. Widths are the event's weight. Only the 2,000 heaviest calls
 * are drawn; the others stay in their callers' widths. */
json_t *lp_flame_data(const lp_table *tree, const lp_profile_event *event);

/* Writes flamegraph.svg, of the first event, in a folder that exists. Does nothing without stacks.
 */
gboolean lp_flame_write(const lp_profile *profile, const char *dir, GError **error);
