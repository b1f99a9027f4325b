#include "analysis/views/tree.h"

#include "analysis/query/calls.h"
#include "analysis/query/columns.h"
#include "counters/catalog/spec.h"

gboolean lp_check_stacks(const lp_profile *profile, GError **error)
{
    if (!profile->has_stacks)
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "this recording has no call stacks; record again with -g");
    return profile->has_stacks;
}

static const lp_key shown_keys[] = {
    {.name = "depth", .type = LP_KEY_NUMBER},  {.name = "node", .type = LP_KEY_NUMBER},
    {.name = "parent", .type = LP_KEY_NUMBER}, {.name = "function", .type = LP_KEY_NAME},
    {.name = "file", .type = LP_KEY_PATH},     {.name = "module", .type = LP_KEY_PATH},
    {.name = "line", .type = LP_KEY_NUMBER},
};

typedef struct {
    unsigned events, sort_event, width;
    lp_calls *calls;
    GPtrArray *groups; /* by the call's index; NULL where nothing has been added */
    double least_weight;
} tree;

static lp_group *group_at(const tree *t, const lp_call *call)
{
    if (call->index >= t->groups->len)
        g_ptr_array_set_size(t->groups, (int)call->index + 1);
    if (!t->groups->pdata[call->index])
        t->groups->pdata[call->index] =
            lp_group_new(t->width, g_new0(lp_cell, t->width), t->events);
    return t->groups->pdata[call->index];
}

static void add_own(const tree *t, const lp_call *call, const lp_group *from, gboolean as_self)
{
    lp_group *group = group_at(t, call);
    if (as_self)
        lp_group_add(group, from->tallies, from->unseen, t->events);
    lp_group_add(lp_group_inclusive(group, t->events), from->tallies, from->unseen, t->events);
}

/* A recursive function is followed up from its outermost call, so that it counts once. */
static void add_upwards(const tree *t, const lp_call *leaf, const lp_group *from,
                        const lp_filter *wanted)
{
    const lp_call *outermost = NULL, *root = NULL;
    for (const lp_call *call = leaf; call; call = call->caller)
        outermost = lp_filter_passes_name(wanted, call->function) ? call : outermost;
    for (const lp_call *call = outermost; call; call = call->caller)
        add_own(t, root = lp_calls_add(t->calls, root, call), from,
                leaf->function == outermost->function);
}

static int compare_weights(const void *left, const void *right, void *data)
{
    const tree *t = data;
    const lp_call *a = *(lp_call *const *)left, *b = *(lp_call *const *)right;
    double x = group_at(t, a)->inclusive->tallies[t->sort_event].weight;
    double y = group_at(t, b)->inclusive->tallies[t->sort_event].weight;
    int by_name = g_strcmp0(a->function, b->function);
    return x != y    ? (x > y) - (x < y)
           : by_name ? -by_name
                     : (a->line < b->line) - (a->line > b->line);
}

/* Moves the groups to `rows`, in the order of the table. */
static void lay_out(tree *t, GPtrArray *rows)
{
    const GPtrArray *all = lp_calls_all(t->calls);
    for (unsigned i = 0; i < all->len; i++)
        lp_group_inclusive(group_at(t, all->pdata[i]), t->events);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new(), pending = g_ptr_array_new();
    for (unsigned i = 0; i < all->len; i++)
        g_ptr_array_add(sorted, all->pdata[i]);
    g_ptr_array_sort_with_data(sorted, compare_weights, t);
    /* Lists of callees, the lightest first; the last one is of the outermost calls. */
    g_autofree GSList **callees = g_new0(GSList *, all->len + 1);
    for (unsigned i = sorted->len; i-- > 0;) {
        const lp_call *call = sorted->pdata[i];
        GSList **list = &callees[call->caller ? call->caller->index : all->len];
        if (group_at(t, call)->inclusive->tallies[t->sort_event].weight >= t->least_weight)
            *list = g_slist_prepend(*list, (void *)call);
    }
    for (const GSList *at = callees[all->len];;) {
        for (; at; at = at->next)
            g_ptr_array_add(pending, at->data);
        if (pending->len == 0)
            break;
        const lp_call *call = g_ptr_array_remove_index(pending, pending->len - 1);
        const lp_cell *above = call->caller ? group_at(t, call->caller)->cells : NULL;
        lp_cell cells[] = {lp_number(above ? above[0].number + 1 : 0),
                           lp_number(rows->len),
                           above ? above[1] : lp_number(NAN),
                           {call->function, NAN},
                           {call->file, NAN},
                           {call->module, NAN},
                           lp_number(call->line ? (double)call->line : NAN)};
        memcpy(group_at(t, call)->cells, cells, t->width * sizeof *cells);
        g_ptr_array_add(rows, group_at(t, call));
        at = callees[call->index];
    }
    for (unsigned i = 0; i <= all->len; i++)
        g_slist_free(callees[i]);
}

static void fill(tree *t, const lp_grouping *leaves, const lp_calls *found,
                 const lp_filter *callers_of)
{
    for (unsigned i = 0; i < leaves->groups->len; i++) {
        const lp_group *from = leaves->groups->pdata[i];
        const lp_call *leaf = lp_calls_all(found)->pdata[(unsigned)from->cells[0].number];
        if (callers_of)
            add_upwards(t, leaf, from, callers_of);
        else
            add_own(t, leaf, from, TRUE);
    }
    for (unsigned i = callers_of ? 0 : lp_calls_all(found)->len; i-- > 0;) {
        const lp_call *call = lp_calls_all(found)->pdata[i];
        if (call->caller)
            add_own(t, call->caller, lp_group_inclusive(group_at(t, call), t->events), FALSE);
    }
}

const lp_profile_event *lp_tree_event(const lp_profile *profile, const char *name, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(name ? name : "")), *column = lp_column_name(bare);
    g_autoptr(GString) all = g_string_new(NULL);
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        if (event->missing || event->formula || event->of_regions || event->lacks & LP_LACKS_CODE ||
            event->traits & LP_OVERLAPPING)
            continue;
        if (!name || g_ascii_strcasecmp(event->column, column) == 0)
            return event;
        g_string_append_printf(all, "%s%s", all->len ? ", " : "; it has ", event->column);
    }
    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                "this recording has no samples of %s%s", name ? name : "any event", all->str);
    return NULL;
}

lp_table *lp_tree_run(const lp_question *question, const lp_tree_query *query, GError **error)
{
    const lp_profile *profile = question->profile;
    g_autofree char *condition = g_strconcat("function=", query->callers_of, NULL);
    g_autoptr(lp_filter) callers_of =
        query->callers_of ? lp_filter_parse((char *[]){condition, NULL}, NULL) : NULL;
    g_autoptr(lp_calls) found = lp_calls_new(query->by_line), turned = lp_calls_new(FALSE);
    if (query->stops_at_mpi)
        lp_calls_stop_at_mpi(found);

    const lp_profile_event *event = lp_tree_event(profile, query->query.sort, error);
    g_autoptr(lp_grouping) leaves =
        event ? lp_query_group(question, &query->query, &lp_call_key, found, error) : NULL;
    if (!leaves)
        return NULL;
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(lp_group_free);
    g_autoptr(GPtrArray) rows = g_ptr_array_new(), keys = g_ptr_array_new();
    tree t = {.events = profile->events->len,
              .sort_event = event->index,
              .width = G_N_ELEMENTS(shown_keys) - !query->by_line,
              .calls = callers_of ? turned : found,
              .groups = groups,
              .least_weight = leaves->totals[event->index].weight * query->least_percent / 100};
    fill(&t, leaves, found, callers_of);
    if (callers_of && groups->len == 0) {
        g_set_error(
            error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
            "no sampled stack holds a function '%s'; 'lastprof report --by function' lists them",
            query->callers_of);
        return NULL;
    }
    lay_out(&t, rows);
    for (unsigned i = 0; i < t.width; i++)
        g_ptr_array_add(keys, (void *)&shown_keys[i]);
    lp_grouping laid_out = *leaves;
    laid_out.groups = rows;
    laid_out.has_inclusive = TRUE;
    lp_table *table = lp_tabulate(profile, keys, &laid_out);
    g_autofree char *sorted = g_strconcat(event->column, "_inclusive", NULL);
    if (event != lp_profile_first(profile) && lp_table_find(table, sorted) >= 0)
        g_array_index(table->columns, lp_column, lp_table_find(table, sorted)).is_asked_for = TRUE;
    lp_query_add_notes(table, question, leaves);
    return table;
}
