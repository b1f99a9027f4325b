/* --across: how each row's first event is spread over ranks or threads, which are the members.
 * A member's figures are held only while its files are read. */
#pragma once

#include "analysis/query/filter.h"
#include "analysis/query/group.h"

typedef struct lp_across lp_across;

/* What the samples must tell to be spread over "rank" or "thread"; 0 for another name. */
lp_needs lp_across_needs(const char *name, GError **error);

/* `keys` are the columns of a row. They and the filter must outlive it. */
lp_across *lp_across_new(const lp_profile *profile, lp_needs needs, const GPtrArray *keys,
                         const lp_filter *filter);
void lp_across_free(lp_across *across);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_across, lp_across_free)

typedef struct lp_member lp_member;

/* Around each part. Those of one rank should follow each other. */
void lp_across_begin_part(lp_across *across, const lp_part *part);
void lp_across_end_part(lp_across *across, const lp_part *part);

/* NULL if samples at this site belong to no member. */
lp_member *lp_across_member(const lp_across *across, const lp_site *site);

void lp_across_add(const lp_across *across, lp_member *member, const lp_group *group,
                   const lp_tally *tallies);

/* Appends n, min, mean, max, who has the max, and imbalance. */
void lp_across_add_columns(const lp_across *across, lp_table *table);
