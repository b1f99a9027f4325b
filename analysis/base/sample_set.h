/* A set of samples that differ in some column, each with room for what the caller adds up. */
#pragma once

#include "recording/records.h"

typedef struct lp_distinct lp_distinct;

/* An entry is an lp_sample and what follows it, `entry_bytes` in all. */
lp_distinct *lp_distinct_new(size_t entry_bytes);
/* An empty one with entries of the same size, and room for as many as `other` has. */
lp_distinct *lp_distinct_new_like(const lp_distinct *other);
void lp_distinct_free(lp_distinct *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_distinct, lp_distinct_free)

/* Its entry, of which the rest is zero at first. Valid until the next call. */
void *lp_distinct_add(lp_distinct *set, const lp_sample *sample);

void lp_distinct_clear(lp_distinct *set);

unsigned lp_distinct_count(const lp_distinct *set);

/* In the order in which they first came. */
void *lp_distinct_at(const lp_distinct *set, unsigned index);
