/* For a question that asks of code only its activity, one site can stand for all those of a thread
 * that are alike in that, and in what the notes tell of: the module, whether the function has a
 * name, and how the stack ends. */
#pragma once

#include "analysis/model/profile.h"

typedef struct lp_activity_sites lp_activity_sites;

/* `frames` is the part's lp_frames_join, or NULL without stacks. It must outlive the result. */
lp_activity_sites *lp_activity_sites_new(const lp_profile *profile, const lp_part *part,
                                         GHashTable *frames);
void lp_activity_sites_free(lp_activity_sites *sites);

/* Gives it the offset and the stack of the first such site. */
void lp_activity_sites_replace(lp_activity_sites *sites, lp_sample *site);

/* Likewise if it has been through that before, and otherwise it stays. This looks nothing up, so
 * any thread may do it. */
void lp_activity_sites_recall(const lp_activity_sites *sites, lp_sample *site);
