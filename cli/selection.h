/* The options that choose a report's samples: --where, --from and --to. */
#pragma once

#include "analysis/query.h"

typedef struct {
    char **where;
    char *from, *to;
    GOptionEntry entries[4];
} lp_selection;

/* Points the entries at the options. */
void lp_selection_init(lp_selection *selection);
void lp_selection_clear(lp_selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_selection, lp_selection_clear)

/* Puts them in the query, and checks all of that. The selection must outlive it. */
gboolean lp_selection_apply(const lp_selection *selection, lp_query *query, GError **error);
