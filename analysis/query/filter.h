/* --where: which samples count. */
#pragma once

#include "analysis/query/keys.h"

typedef struct lp_filter lp_filter;

/* From KEY=VALUE conditions, or NULL for none. A site must meet one condition on each key. */
lp_filter *lp_filter_parse(char *const *conditions, GError **error);
void lp_filter_free(lp_filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_filter, lp_filter_free)

/* Forgets the conditions whose keys need any of that. */
void lp_filter_drop(lp_filter *filter, lp_needs needs);

gboolean lp_filter_is_empty(const lp_filter *filter);
lp_needs lp_filter_needs(const lp_filter *filter);

/* Conditions on functions and lines are about the site as analysis/query/attribution.h has moved
 * it. */
gboolean lp_filter_passes(const lp_filter *filter, const lp_site *sampled, const lp_site *charged);

/* The same for only those conditions whose keys need no more than `known`. */
gboolean lp_filter_allows(const lp_filter *filter, const lp_site *site, lp_needs known);

/* Whether a name meets the first condition. */
gboolean lp_filter_passes_name(const lp_filter *filter, const char *name);

/* A C++ function's name up to its last parameter list. */
char *lp_without_parameters(const char *name);

/* Makes names match in any letter case. */
void lp_filter_ignore_case(lp_filter *filter);
