/* Which ranks a recording holds, where they ran, and which it lacks. */
#pragma once

#include "analysis/model/profile.h"
#include "topology/topology.h"

static inline const lp_profile_rank *lp_rank_at(const lp_profile *profile, unsigned index)
{
    return &g_array_index(profile->ranks, lp_profile_rank, index);
}

/* A rank's index in the profile's list; -1 if it is not there, or NAN. */
int lp_rank_index(const lp_profile *profile, double rank);

/* A cell's text. */
const char *lp_rank_host(const lp_profile_rank *rank);

unsigned lp_rank_hosts(const lp_profile *profile);

typedef struct hwloc_bitmap_s lp_rank_set;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_rank_set, hwloc_bitmap_free)

void lp_add_ranks_of(lp_rank_set *ranks, const lp_part *part);

/* "rank 3" or "ranks 0-2,7"; of a long list, its start and its count. */
char *lp_ranks_text(const lp_rank_set *ranks);

/* Warns of any ranks that should have been recorded and were not. */
void lp_add_missing_ranks_note(lp_notes *notes, const lp_profile *profile);

/* Says what --ranks left out, if anything. */
void lp_add_chosen_ranks_note(lp_notes *notes, const lp_profile *profile);
