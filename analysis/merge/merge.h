/* Reduces a recording to a compact one, alone or shared among processes. */
#pragma once

#include <glib.h>

/* Processes that all call lp_merge. Number 0 leads. A team of one needs no functions. */
typedef struct {
    int index, size;
    GBytes *(*broadcast)(GBytes *leaders); /* the others pass NULL; returns a new reference */
    void (*send)(GBytes *bytes, int to);
    GBytes *(*receive)(int from);
} lp_team;

typedef struct {
    const char *dir, *out;
    gboolean force, withholds_sources;
} lp_merge_options;

/* The new recording appears whole or not at all. Only the leader learns of a failure, and gets the
 * sentences of all in `warnings`. */
gboolean lp_merge(const lp_merge_options *options, const lp_team *team, GPtrArray *warnings,
                  GError **error);
