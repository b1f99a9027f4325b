/* What the search of a flame graph knows about the calls that are too small to be drawn. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name; /* interned */
    unsigned depth;   /* from 1 */
    double weight;    /* with its callees */
    gboolean is_drawn;
} lp_flame_call;

/* JSON for flame.js, from calls that are each followed by their callees; NULL if all are drawn.
 * Its size is in proportion to `most_drawn`.
 *
 *   names, totals  the heaviest functions, and the weight of each in the whole tree
 *   hidden         for each of the heaviest calls that are not drawn, in their order: the number of
 *                  drawn calls before it, its depth, the index of its name, and its weight
 *   hasAllNames, hasAllCalls */
char *lp_flame_index(const lp_flame_call *calls, unsigned count, unsigned most_drawn);
