/* The sites of many files added up, for questions that ask only about code. The ranks of a job
 * share most of their sites, which then need their rows found only once. */
#pragma once

#include "analysis/base/ratio.h"
#include "analysis/model/profile.h"
#include "analysis/model/site.h"

typedef struct lp_site_pool lp_site_pool;

lp_site_pool *lp_site_pool_new(const lp_profile *profile);
void lp_site_pool_free(lp_site_pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_site_pool, lp_site_pool_free)

/* Sites are the same if they have the same code, stack, kind and `circumstances`. */
void lp_site_pool_add(lp_site_pool *pool, const lp_site *site, unsigned circumstances,
                      const lp_tally *tallies);

gboolean lp_site_pool_is_full(const lp_site_pool *pool);

/* The site has the part and the thread of the first that was added, and no other fields. */
typedef void lp_pooled_visitor(lp_site site, const lp_tally *tallies, void *data);

/* Visits the sites in the order in which they first came, and forgets them. */
void lp_site_pool_drain(lp_site_pool *pool, lp_pooled_visitor *visit, void *data);
