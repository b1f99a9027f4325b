#include "analysis/query/across.h"

#include "analysis/query/counts.h"
#include "analysis/threads/teams.h"

/* Members that count in a row together, as 0 if need be: the ranks, or one process's threads.
 * A key that is fixed for a member, such as the host, splits them further. */
typedef struct {
    unsigned serial;
    GPtrArray *members;
} cohort;

struct lp_member {
    const cohort *cohort;
    double rank, process, thread;
    unsigned parts_left;
    unsigned repeats;    /* that its figures are a mean of */
    GHashTable *tallies; /* lp_group -> lp_tally per event */
};

typedef struct {
    double n, seen, sum, min, max;
    double max_rank, max_process, max_thread;
    unsigned last_cohort;
    double pending; /* of the member that is being folded */
    gboolean is_pending;
} spread;

struct lp_across {
    const lp_profile *profile;
    const lp_profile_event *first;
    const GPtrArray *keys;
    const lp_filter *filter;
    lp_needs needs;
    gboolean of_threads, by_region;
    GHashTable *members; /* by rank from 1, or by the thread's record */
    GHashTable *cohorts_by_key;
    GPtrArray *cohorts;
    unsigned serial;
    GHashTable *spreads, *spread_of_group;
};

lp_needs lp_across_needs(const char *name, GError **error)
{
    const lp_key *key = lp_key_find(name, NULL);
    if (key && (g_str_equal(key->name, "rank") || g_str_equal(key->name, "thread")))
        return key->needs | LP_NEEDS_RANK;
    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_USAGE,
                "--across takes rank or thread, not '%s'", name);
    return 0;
}

static void free_member(void *data)
{
    lp_member *member = data;
    g_clear_pointer(&member->tallies, g_hash_table_unref);
    g_free(member);
}

static void free_cohort(void *data)
{
    g_ptr_array_unref(((cohort *)data)->members);
    g_free(data);
}

static cohort *cohort_of(lp_across *across, const lp_site *site)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_byte_array_append(bytes, (const void *)&site->thread->process, sizeof site->thread->process);
    for (unsigned i = 0; i < across->keys->len; i++) {
        const lp_key *key = across->keys->pdata[i];
        lp_cell cell = key->needs & ~across->needs ? lp_number(NAN) : key->of(site);
        g_byte_array_append(bytes, (const void *)&cell, sizeof cell);
    }
    g_autoptr(GBytes) key = g_bytes_new(bytes->data, bytes->len);
    cohort *found = g_hash_table_lookup(across->cohorts_by_key, key);
    if (!found) {
        found = g_new(cohort, 1);
        *found = (cohort){++across->serial, g_ptr_array_new_with_free_func(free_member)};
        g_ptr_array_add(across->cohorts, found);
        g_hash_table_insert(across->cohorts_by_key, g_bytes_ref(key), found);
    }
    return found;
}

static uint64_t rank_from_1(const lp_site *site)
{
    return site->thread && site->thread->rank_from_1 ? site->thread->rank_from_1
                                                     : site->part->run->rank_from_1;
}

static void add_member(lp_across *across, const void *key, const lp_site *site)
{
    if (!lp_filter_allows(across->filter, site, across->needs))
        return;
    cohort *peers = cohort_of(across, site);
    lp_member *member = g_new(lp_member, 1);
    *member = (lp_member){.cohort = peers,
                          .rank = (double)rank_from_1(site) - 1,
                          .process = (double)site->thread->pid,
                          .thread = (double)site->thread->index};
    /* A launch that is repeated has a file, and so new threads, for each repeat. */
    gboolean lives_once = across->of_threads && site->part->run->rank_from_1;
    member->repeats = across->profile->has_readings && !lives_once ? across->profile->repeats : 1;
    g_ptr_array_add(peers->members, member);
    g_hash_table_insert(across->members, (void *)key, member);
}

static gboolean measures_first(const lp_across *across, const lp_part *part)
{
    const GPtrArray *events = lp_records_all(part->records, LP_EVENT);
    for (unsigned i = 0; across->first && i < events->len; i++) {
        const lp_event_record *event = events->pdata[i];
        if (lp_text(event->column).text == across->first->column)
            return lp_part_measures(part, event);
    }
    return !across->first;
}

static void add_ranks(lp_across *across, const lp_part *part)
{
    const GPtrArray *ranks = lp_records_all(part->records, LP_RANK);
    for (unsigned i = 0; i < ranks->len; i++) {
        lp_thread_record any = {.rank_from_1 = ((const lp_rank_record *)ranks->pdata[i])->rank + 1};
        void *key = GSIZE_TO_POINTER(any.rank_from_1);
        if (!g_hash_table_contains(across->members, key) && measures_first(across, part))
            add_member(across, key, &(lp_site){.part = part, .thread = &any});
    }
}

/* The next of a part's ranks that is a member, or NULL. */
static lp_member *next_rank(const lp_across *across, const lp_part *part, unsigned *at)
{
    const GPtrArray *ranks = lp_records_all(part->records, LP_RANK);
    lp_member *member = NULL;
    while (!member && *at < ranks->len)
        member = g_hash_table_lookup(
            across->members,
            GSIZE_TO_POINTER(((const lp_rank_record *)ranks->pdata[(*at)++])->rank + 1));
    return member;
}

static GHashTable *new_bytes_table(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 free_value);
}

lp_across *lp_across_new(const lp_profile *profile, lp_needs needs, const GPtrArray *keys,
                         const lp_filter *filter)
{
    lp_across *across = g_new(lp_across, 1);
    *across = (lp_across){.profile = profile,
                          .first = lp_profile_first(profile),
                          .keys = keys,
                          .filter = filter,
                          .needs = needs,
                          .of_threads = (needs & LP_NEEDS_THREAD) != 0,
                          .by_region = (lp_keys_needs(keys) & LP_NEEDS_REGION) != 0,
                          .members = g_hash_table_new(NULL, NULL),
                          .cohorts_by_key = new_bytes_table(NULL),
                          .cohorts = g_ptr_array_new_with_free_func(free_cohort),
                          .spreads = new_bytes_table(g_free),
                          .spread_of_group = g_hash_table_new(NULL, NULL)};
    for (unsigned i = 0; !across->of_threads && i < profile->parts->len; i++)
        add_ranks(across, profile->parts->pdata[i]);
    for (unsigned i = 0; i < profile->parts->len; i++) {
        lp_member *member;
        for (unsigned at = 0; (member = next_rank(across, profile->parts->pdata[i], &at));)
            member->parts_left++;
    }
    return across;
}

void lp_across_free(lp_across *across)
{
    g_hash_table_unref(across->members);
    g_hash_table_unref(across->cohorts_by_key);
    g_ptr_array_unref(across->cohorts);
    g_hash_table_unref(across->spreads);
    g_hash_table_unref(across->spread_of_group);
    g_free(across);
}

/* A parallel region is spread over its team, and not over a library's helper threads. */
static gboolean takes_part(const lp_across *across, const lp_site *site)
{
    if (!((lp_keys_needs(across->keys) | lp_filter_needs(across->filter)) & LP_NEEDS_PHASE))
        return TRUE;
    return lp_omp_team_of(lp_omp_teams_of(across->profile), site->part, site->thread->id) != NULL;
}

void lp_across_begin_part(lp_across *across, const lp_part *part)
{
    if (!across->of_threads || !measures_first(across, part))
        return;
    const GPtrArray *threads = lp_records_all(part->records, LP_THREAD);
    for (unsigned i = 0; i < threads->len; i++) {
        lp_site site = {.part = part, .thread = threads->pdata[i]};
        if ((rank_from_1(&site) || across->profile->ranks->len == 0) && takes_part(across, &site))
            add_member(across, site.thread, &site);
    }
}

lp_member *lp_across_member(const lp_across *across, const lp_site *site)
{
    return g_hash_table_lookup(across->members, across->of_threads
                                                    ? (const void *)site->thread
                                                    : GSIZE_TO_POINTER(rank_from_1(site)));
}

void lp_across_add(const lp_across *across, lp_member *member, const lp_group *group,
                   const lp_tally *tallies)
{
    unsigned events = across->profile->events->len;
    if (!member->tallies)
        member->tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    lp_tally *own = g_hash_table_lookup(member->tallies, group);
    if (!own)
        g_hash_table_insert(member->tallies, (void *)group, own = g_new0(lp_tally, events));
    for (unsigned i = 0; i < events; i++)
        lp_tally_join(&own[i], &tallies[i]);
}

/* The groups of a row's repeats share one. */
static spread *spread_of(const lp_across *across, const lp_group *group)
{
    spread *s = g_hash_table_lookup(across->spread_of_group, group);
    if (s)
        return s;
    g_autoptr(GBytes) key = g_bytes_new(group->cells, across->keys->len * sizeof(lp_cell));
    if (!(s = g_hash_table_lookup(across->spreads, key))) {
        s = g_new(spread, 1);
        *s = (spread){.min = INFINITY, .max = -INFINITY};
        g_hash_table_insert(across->spreads, g_bytes_ref(key), s);
    }
    g_hash_table_insert(across->spread_of_group, (void *)group, s);
    return s;
}

static double value_of(const lp_across *across, const lp_group *group, const lp_tally *tallies,
                       double *values)
{
    const lp_profile *profile = across->profile;
    if (profile->has_readings && group->cells[across->keys->len].number >= profile->repeats)
        return 0;
    for (unsigned i = 0; i < profile->events->len; i++)
        values[i] = profile->has_readings ? lp_counted_value(profile->events->pdata[i], &tallies[i],
                                                             across->by_region)
                                          : tallies[i].weight;
    return lp_profile_value(profile, across->first, values);
}

static gboolean comes_before(const lp_member *member, const spread *s)
{
    return member->rank != s->max_rank         ? member->rank < s->max_rank
           : member->process != s->max_process ? member->process < s->max_process
                                               : member->thread < s->max_thread;
}

static void add_value(spread *s, const lp_member *member, double value)
{
    if (s->last_cohort != member->cohort->serial)
        s->n += member->cohort->members->len;
    s->last_cohort = member->cohort->serial;
    if (!isfinite(value)) {
        s->n--;
        return;
    }
    s->seen++;
    s->sum += value;
    s->min = fmin(s->min, value);
    if (value > s->max || (value == s->max && comes_before(member, s))) {
        s->max = value;
        s->max_rank = member->rank;
        s->max_process = member->process;
        s->max_thread = member->thread;
    }
}

static void fold(const lp_across *across, lp_member *member)
{
    g_autoptr(GHashTable) all = g_steal_pointer(&member->tallies);
    if (!all)
        return;
    g_autoptr(GPtrArray) touched = g_ptr_array_new();
    g_autofree double *values = g_new(double, across->profile->events->len);
    GHashTableIter groups;
    g_hash_table_iter_init(&groups, all);
    for (void *group, *tallies; g_hash_table_iter_next(&groups, &group, &tallies);) {
        spread *s = spread_of(across, group);
        if (!s->is_pending)
            g_ptr_array_add(touched, s);
        s->pending = (s->is_pending ? s->pending : 0) + value_of(across, group, tallies, values);
        s->is_pending = TRUE;
    }
    for (unsigned i = 0; i < touched->len; i++) {
        spread *s = touched->pdata[i];
        if (s->pending != 0 || !across->of_threads)
            add_value(s, member, s->pending / member->repeats);
        s->is_pending = FALSE;
    }
}

void lp_across_end_part(lp_across *across, const lp_part *part)
{
    if (!across->of_threads) {
        lp_member *member;
        for (unsigned at = 0; (member = next_rank(across, part, &at));)
            if (--member->parts_left == 0)
                fold(across, member);
        return;
    }
    for (unsigned i = 0; i < across->cohorts->len; i++) {
        const GPtrArray *members = ((const cohort *)across->cohorts->pdata[i])->members;
        for (unsigned j = 0; j < members->len; j++)
            fold(across, members->pdata[j]);
    }
    g_hash_table_remove_all(across->members);
    g_hash_table_remove_all(across->cohorts_by_key);
    g_ptr_array_set_size(across->cohorts, 0);
}

static void fill_row(const lp_across *across, const spread *s, lp_cell *cell)
{
    gboolean has_zeros = s->seen < s->n;
    double mean = s->sum / s->n, max = has_zeros ? fmax(s->max, 0) : s->max;
    *cell++ = lp_number(s->n);
    *cell++ = lp_number(has_zeros ? fmin(s->min, 0) : s->min);
    *cell++ = lp_number(mean);
    *cell++ = lp_number(max);
    if (across->of_threads)
        *cell++ = lp_number(max > 0 ? s->max_thread : NAN);
    *cell++ = lp_number(max <= 0                      ? NAN
                        : across->profile->ranks->len ? s->max_rank
                                                      : s->max_process);
    *cell = lp_number(mean > 0 ? fmax(max / mean - 1, 0) : NAN);
}

void lp_across_add_columns(const lp_across *across, lp_table *table)
{
    for (unsigned i = across->keys->len; i < table->columns->len; i++) {
        lp_column *column = &g_array_index(table->columns, lp_column, i);
        column->quiet |= column->role != LP_ROLE_SHARE;
    }

    lp_unit unit = across->first ? across->first->unit : LP_UNIT_NONE;
    lp_provenance provenance = across->first ? across->first->provenance : 0;
    const lp_column columns[] = {
        {"n", LP_INTEGER, .role = LP_ROLE_SPREAD},
        {"min", LP_REAL, .unit = unit, .role = LP_ROLE_SPREAD, .provenance = provenance},
        {"mean", LP_REAL, .unit = unit, .role = LP_ROLE_SPREAD, .provenance = provenance},
        {"max", LP_REAL, .unit = unit, .role = LP_ROLE_SPREAD, .provenance = provenance},
        {across->of_threads ? "max_thread" : NULL, LP_INTEGER, .role = LP_ROLE_IDENTITY},
        {across->profile->ranks->len ? "max_rank" : "max_process", LP_INTEGER,
         .role = LP_ROLE_IDENTITY},
        {"imbalance", LP_REAL, .decimals = 2, .role = LP_ROLE_SPREAD, .provenance = provenance},
    };
    unsigned first = table->columns->len;
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (columns[i].name)
            lp_table_add_column(table, columns[i]);
    for (unsigned i = 0; i < table->rows->len; i++) {
        lp_cell *row = table->rows->pdata[i];
        g_autoptr(GBytes) key = g_bytes_new(row, across->keys->len * sizeof(lp_cell));
        const spread *s = g_hash_table_lookup(across->spreads, key);
        if (s && s->n > 0)
            fill_row(across, s, row + first);
    }
}
