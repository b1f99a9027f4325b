/* Adds sites to the groups that their keys name. analysis/query/grouper.c reads the sites. */
#pragma once

#include "analysis/query/group_options.h"
#include "analysis/sums/site_pool.h"
#include "analysis/sums/sums.h"

typedef struct {
    lp_code *code;
    GHashTable *addresses; /* by offset */
} lp_grouped_module;

typedef struct {
    const lp_question *question;
    const lp_profile *profile; /* the question's */
    const lp_group_options *options;
    const lp_profile_event *first;
    GPtrArray *parts; /* by rank */
    lp_grouping *result;
    GHashTable *groups;
    GHashTable *modules; /* by lp_code */
    gboolean by_code_alone;
    lp_cell *cells;   /* room for one per key */
    gboolean *unseen; /* per event, in the part at hand */
    GHashTable
        *frame_groups;     /* lp_frame -> GPtrArray of lp_group, if the code alone decides them */
    GPtrArray *own_groups; /* room for those of one site */
    lp_code *own_code;     /* once a site has needed it */
    lp_site_pool *pool;    /* NULL unless the question is only about code and activity */
    gboolean has_activity;
    uint64_t sites;
    GError *error;
} lp_grouper;

/* Makes and frees its tables, its `cells` and its `unseen`. The caller sets the rest first. */
void lp_grouper_start(lp_grouper *g);
void lp_grouper_finish(lp_grouper *g);

/* `by_id` remembers the answers for the part. */
const lp_grouped_module *lp_grouper_module(const lp_grouper *g, const lp_part *part,
                                           GHashTable *by_id, uint64_t id);

/* Notes which events were not measured for the sites that follow. */
void lp_grouper_find_unseen(lp_grouper *g, const lp_sums *sums, const lp_thread_record *thread);

/* `m` is the site's module, or NULL if the question needs none. */
void lp_grouper_add(lp_grouper *g, const lp_grouped_module *m, lp_site site,
                    const lp_tally *tallies);

/* Adds the sites that wait in the pool. */
void lp_grouper_drain(lp_grouper *g);
