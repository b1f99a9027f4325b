#include "analysis/query/group.h"

lp_group *lp_group_new(unsigned width, lp_cell *cells, unsigned events)
{
    lp_group *group = g_malloc0(sizeof *group + events * sizeof(lp_tally));
    *group = (lp_group){.width = width, .cells = cells, .unseen = g_new0(gboolean, events)};
    return group;
}

void lp_group_free(void *group)
{
    lp_group *g = group;
    if (!g)
        return;
    lp_group_free(g->inclusive);
    g_free(g->cells);
    g_free(g->unseen);
    g_free(g);
}

lp_group *lp_group_inclusive(lp_group *group, unsigned events)
{
    return group->inclusive ? group->inclusive : (group->inclusive = lp_group_new(0, NULL, events));
}

void lp_group_add(lp_group *group, const lp_tally *tallies, const gboolean *unseen, unsigned events)
{
    for (unsigned i = 0; i < events; i++) {
        if (tallies && (tallies[i].samples || tallies[i].weight))
            lp_tally_join(&group->tallies[i], &tallies[i]);
        group->unseen[i] |= unseen[i];
    }
}

void lp_grouping_free(lp_grouping *grouping)
{
    g_ptr_array_unref(grouping->groups);
    g_free(grouping->totals);
    g_clear_error(&grouping->unpooled);
    g_clear_error(&grouping->skid.cause);
    g_free(grouping->stackless);
    g_hash_table_unref(grouping->coverage);
    g_free(grouping);
}
