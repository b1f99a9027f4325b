#include "plots/html/selections.h"

#include "analysis/query/calls.h"
#include "analysis/query/columns.h"
#include "plots/export/flame.h"
#include "plots/html/data.h"
#include "plots/html/members.h"

/* The members share these budgets. */
enum { ALL_ROWS = 3200, LEAST_ROWS = 40, MOST_ROWS = 300 };
enum { ALL_FRAMES = 8000, LEAST_FRAMES = 120, MOST_FRAMES = 1000 };

/* A member's tables. Each is added up from the same groups, which have the keys of all. */
static const struct {
    const char *name, *by;
} views[] = {
    {"functions", "function,activity"},
    {"lines", "line,activity"},
    {"modules", "module,activity"},
};

typedef struct {
    const lp_report *report;
    GPtrArray *keys;     /* of `places`, after those of the member */
    lp_grouping *places; /* by member and those keys */
    unsigned most_rows, most_frames;

    /* With stacks: */
    const lp_profile_event *event;
    lp_calls *calls;
    lp_grouping *leaves; /* by member and innermost call */
    GPtrArray *walk;     /* of lp_call, each followed by its callees */
} material;

static void clear_material(material *from)
{
    g_clear_pointer(&from->keys, g_ptr_array_unref);
    g_clear_pointer(&from->places, lp_grouping_free);
    g_clear_pointer(&from->leaves, lp_grouping_free);
    g_clear_pointer(&from->calls, lp_calls_free);
    g_clear_pointer(&from->walk, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(material, clear_material)

/* After `command`, which helps to name a thread. */
static GPtrArray *keys_of_views(void)
{
    GPtrArray *all = g_ptr_array_new();
    g_ptr_array_add(all, (void *)lp_key_find("command", NULL));
    for (size_t view = 0; view < G_N_ELEMENTS(views); view++) {
        g_autoptr(GPtrArray) keys = lp_keys_expand(views[view].by, NULL);
        for (unsigned i = 0; i < keys->len; i++)
            if (!g_ptr_array_find(all, keys->pdata[i], NULL))
                g_ptr_array_add(all, keys->pdata[i]);
    }
    return all;
}

/* The member's groups, added up by some of their keys. */
static GPtrArray *regroup(const material *from, const lp_run_member *member, const GPtrArray *keys)
{
    unsigned events = from->report->profile->events->len;
    g_autofree unsigned *indexes = g_new0(unsigned, keys->len);
    for (unsigned i = 0; i < keys->len; i++)
        g_ptr_array_find(from->keys, keys->pdata[i], &indexes[i]);

    GPtrArray *sums = g_ptr_array_new_with_free_func(lp_group_free);
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (unsigned at = 0; at < member->groups->len; at++) {
        const lp_group *group = member->groups->pdata[at];
        g_autofree lp_cell *cells = g_new(lp_cell, keys->len);
        for (unsigned i = 0; i < keys->len; i++)
            cells[i] = group->cells[LP_MEMBER_CELLS + indexes[i]];

        g_autoptr(GBytes) key = lp_cells_key(cells, keys->len);
        lp_group *sum = g_hash_table_lookup(known, key);
        if (!sum) {
            sum = lp_group_new(keys->len, g_steal_pointer(&cells), events);
            g_hash_table_insert(known, g_steal_pointer(&key), sum);
            g_ptr_array_add(sums, sum);
        }
        lp_group_add(sum, group->tallies, group->unseen, events);
    }
    return sums;
}

static json_t *table_of(const material *from, const lp_run_member *member, const char *by)
{
    const lp_profile *profile = from->report->profile;
    g_autoptr(GPtrArray) keys = lp_keys_expand(by, NULL);
    g_autoptr(GPtrArray) sums = regroup(from, member, keys);

    lp_group *total = lp_group_new(0, NULL, profile->events->len);
    for (unsigned i = 0; i < sums->len; i++) {
        const lp_group *sum = sums->pdata[i];
        lp_group_add(total, sum->tallies, sum->unseen, profile->events->len);
    }

    lp_grouping own = *from->places;
    own.groups = sums;
    own.totals = total->tallies;
    g_autoptr(lp_table) table = lp_tabulate(profile, keys, &own);
    lp_group_free(total);

    for (unsigned i = keys->len; i-- > 0;)
        lp_table_sort(table, i, FALSE);
    lp_table_sort(table, lp_table_find(table, "percent"), TRUE);
    return lp_html_code_table(profile, table, from->most_rows);
}

static GPtrArray *walk_of(const GPtrArray *calls)
{
    /* Lists by index. The last entry heads that of the outermost calls. */
    g_autofree lp_call **first_callee = g_new0(lp_call *, calls->len + 1);
    g_autofree lp_call **next_sibling = g_new0(lp_call *, calls->len + 1);
    for (unsigned i = 0; i < calls->len; i++) {
        lp_call *call = calls->pdata[i];
        unsigned caller = call->caller ? call->caller->index : calls->len;
        next_sibling[i] = first_callee[caller];
        first_callee[caller] = call;
    }

    GPtrArray *walk = g_ptr_array_sized_new(calls->len);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_add(pending, first_callee[calls->len]);
    while (pending->len > 0) {
        lp_call *call = g_ptr_array_remove_index(pending, pending->len - 1);
        if (!call)
            continue;

        g_ptr_array_add(walk, call);
        g_ptr_array_add(pending, next_sibling[call->index]);
        g_ptr_array_add(pending, first_callee[call->index]);
    }
    return walk;
}

/* With as much of a call tree's columns as a flame graph needs. */
static lp_table *new_tree(const lp_profile_event *event)
{
    lp_table *tree = lp_table_new();
    lp_table_add_column(tree, (lp_column){.name = "parent", .type = LP_INTEGER});
    lp_table_add_column(tree, (lp_column){.name = "function"});
    lp_table_add_column(tree, (lp_column){.name = "module"});
    lp_table_add_column(tree, lp_event_column(event->column, event));
    return tree;
}

static json_t *flame_of(const material *from, const lp_run_member *member)
{
    const GPtrArray *calls = lp_calls_all(from->calls);
    g_autofree struct {
        double self, row;
        gboolean is_reached;
    } *sums = g_malloc0_n(calls->len + 1, sizeof *sums);

    for (unsigned i = 0; i < from->leaves->groups->len; i++) {
        const lp_group *leaf = from->leaves->groups->pdata[i];
        if (!lp_member_has(member, leaf))
            continue;

        const lp_call *call = calls->pdata[(unsigned)leaf->cells[LP_MEMBER_CELLS].number];
        sums[call->index].self += leaf->tallies[from->event->index].weight;
        for (; call && !sums[call->index].is_reached; call = call->caller)
            sums[call->index].is_reached = TRUE;
    }

    g_autoptr(lp_table) tree = new_tree(from->event);
    for (unsigned i = 0; i < from->walk->len; i++) {
        const lp_call *call = from->walk->pdata[i];
        if (!sums[call->index].is_reached)
            continue;

        sums[call->index].row = tree->rows->len;
        const lp_cell cells[] = {lp_number(call->caller ? sums[call->caller->index].row : NAN),
                                 {call->function, NAN},
                                 {call->module, NAN},
                                 lp_number(sums[call->index].self)};
        memcpy(lp_table_add_row(tree), cells, sizeof cells);
    }
    return lp_flame_data(tree, from->event, from->most_frames);
}

static gboolean add_stacks(material *from, GError **error)
{
    const lp_profile *profile = from->report->profile;
    from->event = lp_tree_event(profile, NULL, NULL);
    if (!profile->has_stacks || !from->event)
        return TRUE;

    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    g_ptr_array_add(keys, (void *)&lp_call_key);
    from->calls = lp_calls_new(FALSE);
    from->leaves = lp_group_by_member(from->report, keys, from->calls, error);
    if (!from->leaves)
        return FALSE;

    from->walk = walk_of(lp_calls_all(from->calls));
    return TRUE;
}

static json_t *choice_of(const material *from, const lp_run_member *member)
{
    json_auto_t *data = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        json_object_set_new(data, views[i].name, table_of(from, member, views[i].by));
    json_object_set_new(data, "flame", from->leaves ? flame_of(from, member) : json_null());

    const lp_group *any = member->groups->pdata[0];
    return json_pack("{s:s, s:o, s:s, s:o, s:o}", "name", member->name, "command",
                     lp_html_cell(any->cells[LP_MEMBER_CELLS]), "kind",
                     lp_member_kinds[member->kind], "step",
                     lp_html_cell(member->cells[LP_STEP_CELL]), "packed", lp_html_pack(data));
}

json_t *lp_html_selections(const lp_report *report, GError **error)
{
    json_t *choices = json_array(), *left_out = json_object();
    json_auto_t *selections = json_pack("{s:o, s:o}", "choices", choices, "leftOut", left_out);
    if (!lp_may_have_members(report->profile))
        return g_steal_pointer(&selections);

    g_auto(material) from = {.report = report, .keys = keys_of_views()};
    from.places = lp_group_by_member(report, from.keys, NULL, error);
    if (!from.places)
        return NULL;

    gboolean has_more[LP_MEMBER_KINDS];
    g_autoptr(GPtrArray) members = lp_members_in(report->profile, from.places, has_more);
    for (lp_member_kind kind = 0; kind < LP_MEMBER_KINDS; kind++)
        json_object_set_new(left_out, lp_member_kinds[kind], json_boolean(has_more[kind]));
    if (members->len == 0)
        return g_steal_pointer(&selections);

    if (!add_stacks(&from, error))
        return NULL;

    from.most_rows = CLAMP(ALL_ROWS / members->len, LEAST_ROWS, MOST_ROWS);
    from.most_frames = CLAMP(ALL_FRAMES / members->len, LEAST_FRAMES, MOST_FRAMES);
    for (unsigned i = 0; i < members->len; i++)
        json_array_append_new(choices, choice_of(&from, members->pdata[i]));
    return g_steal_pointer(&selections);
}
