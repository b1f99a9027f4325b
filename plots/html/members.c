#include "plots/html/members.h"

enum { MOST_OF_A_KIND = 32, SLOWEST_RANKS = 8, FASTEST_RANKS = 2, MOST_SCRIPT_PARTS = 256 };

/* Of the heaviest member of its kind. Below it are the helper threads of MPI, and `mkdir`. */
#define LEAST_SHARE 0.005

const char *const lp_member_kinds[LP_MEMBER_KINDS] = {"step", "rank", "thread"};

static const unsigned last_cell[LP_MEMBER_KINDS] = {LP_STEP_CELL, LP_RANK_CELL, LP_THREAD_CELL};

static lp_cell nothing_of(G_GNUC_UNUSED const lp_site *site)
{
    return lp_number(NAN);
}

static const lp_key no_key = {"none", LP_KEY_NUMBER, 0, nothing_of, NULL};

gboolean lp_may_have_members(const lp_profile *profile)
{
    const lp_part *part = profile->parts->pdata[0];
    gboolean has_several = profile->parts->len > 1 || profile->ranks->len > 1 ||
                           lp_records_all(part->records, LP_THREAD)->len > 1;
    return has_several && lp_profile_first(profile);
}

static gboolean has_too_many_ranks(const lp_profile *profile)
{
    if (profile->is_script)
        return profile->parts->len > MOST_SCRIPT_PARTS;
    return profile->ranks->len > MOST_OF_A_KIND;
}

typedef struct {
    unsigned rank;
    double seconds;
} load;

static int slowest_first(const void *left, const void *right)
{
    const load *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static void add_extreme_ranks(GHashTable *chosen, const lp_table *ranks)
{
    g_autoptr(GArray) loads = g_array_new(FALSE, FALSE, sizeof(load));
    for (unsigned row = 0; ranks && row < ranks->rows->len; row++) {
        load each = {(unsigned)lp_whole(lp_table_get(ranks, row, "rank").number),
                     lp_table_get(ranks, row, "compute_seconds_est").number};
        if (!isnan(each.seconds))
            g_array_append_val(loads, each);
    }
    g_array_sort(loads, slowest_first);

    for (unsigned i = 0; i < loads->len; i++)
        if (i < SLOWEST_RANKS || i + FASTEST_RANKS >= loads->len)
            g_hash_table_add(chosen, GUINT_TO_POINTER(g_array_index(loads, load, i).rank));
}

/* A set of numbers. */
static GHashTable *choose_ranks(const lp_report *report)
{
    GHashTable *chosen = g_hash_table_new(NULL, NULL);
    add_extreme_ranks(chosen, lp_report_table(report, "ranks"));

    const GArray *all = report->profile->ranks;
    unsigned room = MOST_OF_A_KIND - g_hash_table_size(chosen);
    for (size_t i = 0; i < room; i++) {
        const lp_profile_rank *rank = &g_array_index(all, lp_profile_rank, i * all->len / room);
        g_hash_table_add(chosen, GUINT_TO_POINTER(rank->record->rank));
    }
    return chosen;
}

static lp_grouping *group_chosen_ranks(const lp_report *report, lp_query query,
                                       const GPtrArray *keys, struct lp_calls *calls,
                                       GError **error)
{
    g_autoptr(GHashTable) chosen = choose_ranks(report);
    g_autoptr(GList) numbers = g_hash_table_get_keys(chosen);
    g_autoptr(GString) condition = g_string_new("rank");
    for (const GList *at = numbers; at; at = at->next)
        g_string_append_printf(condition, "%c%u", at == numbers ? '=' : ',',
                               GPOINTER_TO_UINT(at->data));

    /* A file without a rank of its own may hold any. */
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (unsigned i = 0; i < report->profile->parts->len; i++) {
        lp_part *part = report->profile->parts->pdata[i];
        uint64_t from_1 = part->run->rank_from_1;
        if (!from_1 || g_hash_table_contains(chosen, GUINT_TO_POINTER(from_1 - 1)))
            g_ptr_array_add(parts, part);
    }

    char *where[] = {condition->str, NULL};
    lp_question narrow = *report->question;
    narrow.only_parts = parts;
    query.where = where;
    return lp_query_group_by(&narrow, &query, keys, calls, error);
}

static void append_all(GPtrArray *to, const GPtrArray *from)
{
    for (unsigned i = 0; i < from->len; i++)
        g_ptr_array_add(to, from->pdata[i]);
}

static void add_key(GPtrArray *keys, const char *name, gboolean applies)
{
    g_ptr_array_add(keys, (void *)(applies ? lp_key_find(name, NULL) : &no_key));
}

lp_grouping *lp_group_by_member(const lp_report *report, const GPtrArray *keys,
                                struct lp_calls *calls, GError **error)
{
    const lp_profile *profile = report->profile;
    gboolean only_steps = profile->is_script && has_too_many_ranks(profile);

    g_autoptr(GPtrArray) all = g_ptr_array_new();
    add_key(all, "step", profile->is_script);
    add_key(all, "rank", !only_steps);
    add_key(all, "process", !only_steps);
    add_key(all, "thread", !only_steps);
    append_all(all, keys);

    lp_query query = {.self_only = !calls, .in_own_code = !calls};
    if (has_too_many_ranks(profile) && !profile->is_script)
        return group_chosen_ranks(report, query, all, calls, error);
    return lp_query_group_by(report->question, &query, all, calls, error);
}

/* Of the first `count` cells. An empty one comes first. */
static int compare_cells(const lp_cell *left, const lp_cell *right, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        double a = fmax(left[i].number, -1), b = fmax(right[i].number, -1);
        if (a != b)
            return (a > b) - (a < b);
    }
    return 0;
}

gboolean lp_member_has(const lp_run_member *member, const lp_group *group)
{
    return compare_cells(member->cells, group->cells, last_cell[member->kind] + 1) == 0;
}

static int groups_by_number(const void *left, const void *right)
{
    const lp_group *a = *(void *const *)left, *b = *(void *const *)right;
    return compare_cells(a->cells, b->cells, LP_MEMBER_CELLS);
}

static int members_by_number(const void *left, const void *right)
{
    const lp_run_member *a = *(void *const *)left, *b = *(void *const *)right;
    return compare_cells(a->cells, b->cells, LP_MEMBER_CELLS);
}

static int heaviest_first(const void *left, const void *right)
{
    const lp_run_member *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static void free_member(void *data)
{
    lp_run_member *member = data;
    g_free(member->name);
    g_ptr_array_unref(member->groups);
    g_free(member);
}

static lp_run_member *new_member(lp_member_kind kind, const lp_group *first)
{
    lp_run_member *member = g_new(lp_run_member, 1);
    *member = (lp_run_member){.kind = kind, .groups = g_ptr_array_new()};
    for (unsigned i = 0; i < LP_MEMBER_CELLS; i++)
        member->cells[i] = i <= last_cell[kind] ? first->cells[i] : lp_number(NAN);
    return member;
}

/* From groups that are sorted by number, and in their order. */
static GPtrArray *all_of_kind(const GPtrArray *groups, lp_member_kind kind, unsigned event)
{
    GPtrArray *members = g_ptr_array_new_with_free_func(free_member);
    lp_run_member *last = NULL;
    for (unsigned i = 0; i < groups->len; i++) {
        lp_group *group = groups->pdata[i];
        if (isnan(group->cells[last_cell[kind]].number))
            continue;

        if (!last || !lp_member_has(last, group)) {
            last = new_member(kind, group);
            g_ptr_array_add(members, last);
        }
        g_ptr_array_add(last->groups, group);
        last->weight += group->tallies[event].weight;
    }
    return members;
}

static void drop_trifles(GPtrArray *members)
{
    double most = 0;
    for (unsigned i = 0; i < members->len; i++)
        most = fmax(most, ((const lp_run_member *)members->pdata[i])->weight);

    for (unsigned i = members->len; i-- > 0;)
        if (((const lp_run_member *)members->pdata[i])->weight <= LEAST_SHARE * most)
            g_ptr_array_remove_index(members, i);
}

static gboolean share_cells(const GPtrArray *members, unsigned left, unsigned right, unsigned count)
{
    const lp_run_member *a = members->pdata[left], *b = members->pdata[right];
    return compare_cells(a->cells, b->cells, count) == 0;
}

/* A member without a sibling would only repeat what holds it. */
static void drop_only_children(GPtrArray *members, lp_member_kind kind)
{
    unsigned of_parent = kind == LP_OF_STEP ? 0 : last_cell[kind - 1] + 1;
    for (unsigned i = members->len; i-- > 0;) {
        gboolean has_sibling = (i > 0 && share_cells(members, i, i - 1, of_parent)) ||
                               (i + 1 < members->len && share_cells(members, i, i + 1, of_parent));
        if (!has_sibling)
            g_ptr_array_remove_index(members, i);
    }
}

/* Whether some rank or step has members in several processes. They are sorted by number. */
static gboolean needs_processes(const GPtrArray *members)
{
    for (unsigned i = 1; i < members->len; i++)
        if (share_cells(members, i, i - 1, LP_PROCESS_CELL) &&
            !share_cells(members, i, i - 1, LP_PROCESS_CELL + 1))
            return TRUE;
    return FALSE;
}

static char *name_of(const lp_run_member *member, gboolean with_process)
{
    static const char *const words[LP_MEMBER_CELLS] = {"step", "rank", "pid", "thread"};
    GString *name = g_string_new(NULL);
    for (unsigned i = 0; i < LP_MEMBER_CELLS; i++)
        if (!isnan(member->cells[i].number) && (with_process || i != LP_PROCESS_CELL))
            g_string_append_printf(name, "%s%s %.0f", name->len ? ", " : "", words[i],
                                   member->cells[i].number);
    return g_string_free(name, FALSE);
}

GPtrArray *lp_members_in(const lp_profile *profile, const lp_grouping *grouping,
                         gboolean left_out[LP_MEMBER_KINDS])
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    append_all(groups, grouping->groups);
    g_ptr_array_sort(groups, groups_by_number);

    GPtrArray *chosen = g_ptr_array_new_with_free_func(free_member);
    for (lp_member_kind kind = 0; kind < LP_MEMBER_KINDS; kind++) {
        g_autoptr(GPtrArray) members = all_of_kind(groups, kind, lp_profile_first(profile)->index);
        if (kind != LP_OF_RANK)
            drop_trifles(members);
        if (kind != LP_OF_STEP)
            drop_only_children(members, kind);
        gboolean with_process = needs_processes(members);

        left_out[kind] = members->len > MOST_OF_A_KIND;
        g_ptr_array_sort(members, heaviest_first);
        g_ptr_array_set_size(members, (int)MIN(members->len, MOST_OF_A_KIND));
        g_ptr_array_sort(members, members_by_number);

        for (unsigned i = 0; i < members->len; i++) {
            lp_run_member *member = members->pdata[i];
            member->name = name_of(member, with_process);
        }
        append_all(chosen, members);
        g_ptr_array_set_free_func(members, NULL);
    }
    left_out[LP_OF_RANK] |= has_too_many_ranks(profile);
    return chosen;
}
