/* The calls in which samples fell, for those who need no tree's inclusive figures. A table of all
 * of them would take kilobytes for each, so it comes a page at a time. */
#pragma once

#include "analysis/query/calls.h"
#include "analysis/query/query.h"

typedef struct lp_leaves lp_leaves;

/* Calls from different lines are told apart. */
lp_leaves *lp_leaves_find(const lp_question *question, const lp_query *query, GError **error);
void lp_leaves_free(lp_leaves *leaves);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_leaves, lp_leaves_free)

/* The next rows, or NULL after the last. There is always a first page, and that has the notes. */
lp_table *lp_leaves_next_page(lp_leaves *leaves);

const lp_call *lp_leaves_call(const lp_leaves *leaves, const lp_table *page, unsigned row);

/* Above the index of any call or caller. */
unsigned lp_leaves_call_count(const lp_leaves *leaves);
