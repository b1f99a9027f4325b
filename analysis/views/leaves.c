#include "analysis/views/leaves.h"

#include "analysis/query/columns.h"

enum { PAGE_ROWS = 1024 };

struct lp_leaves {
    const lp_question *question;
    lp_calls *calls;
    lp_grouping *grouping;
    unsigned pages; /* that have been given out */
};

lp_leaves *lp_leaves_find(const lp_question *question, const lp_query *query, GError **error)
{
    g_autoptr(lp_leaves) leaves = g_new(lp_leaves, 1);
    *leaves = (lp_leaves){.question = question, .calls = lp_calls_new(TRUE)};

    leaves->grouping = lp_query_group(question, query, &lp_call_key, leaves->calls, error);
    return leaves->grouping ? g_steal_pointer(&leaves) : NULL;
}

void lp_leaves_free(lp_leaves *leaves)
{
    g_clear_pointer(&leaves->grouping, lp_grouping_free);
    lp_calls_free(leaves->calls);
    g_free(leaves);
}

lp_table *lp_leaves_next_page(lp_leaves *leaves)
{
    const GPtrArray *all = leaves->grouping->groups;
    unsigned first = leaves->pages++ * PAGE_ROWS;
    if (first > 0 && first >= all->len)
        return NULL;

    g_autoptr(GPtrArray) groups = g_ptr_array_new(), keys = g_ptr_array_new();
    for (unsigned i = first; i < MIN(first + PAGE_ROWS, all->len); i++)
        g_ptr_array_add(groups, all->pdata[i]);
    g_ptr_array_add(keys, (void *)&lp_call_key);

    lp_grouping some = *leaves->grouping;
    some.groups = groups;
    lp_table *page = lp_tabulate(leaves->question->profile, keys, &some);
    if (first == 0)
        lp_query_add_notes(page, leaves->question, leaves->grouping);
    return page;
}

const lp_call *lp_leaves_call(const lp_leaves *leaves, const lp_table *page, unsigned row)
{
    const lp_cell *cells = page->rows->pdata[row];
    return lp_calls_all(leaves->calls)->pdata[(unsigned)cells[0].number];
}

unsigned lp_leaves_call_count(const lp_leaves *leaves)
{
    return lp_calls_all(leaves->calls)->len;
}
