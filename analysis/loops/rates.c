#include "analysis/loops/rates.h"

#include "analysis/model/loops.h"
#include "analysis/query/stand_ins.h"

#include <stddef.h>

#define NEARLY_ALL 0.95

typedef struct {
    const char *column;
    int decimals;
    size_t per_iteration; /* its offset in lp_loop_figures */
} rate_kind;

static const rate_kind kinds[] = {
    {"gflops_est", 2, offsetof(lp_loop_figures, flops_per_iteration)},
    {"gb_per_s_est", 1, offsetof(lp_loop_figures, bytes_per_iteration)},
};

static const rate_kind *kind_named(const char *column)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_strcmp0(kinds[i].column, column) == 0)
            return &kinds[i];
    return NULL;
}

/* Of the loops in a row whose work is known. */
typedef struct {
    double work, seconds, percent;
} known_work;

static void add_work(known_work *sum, const rate_kind *kind, const lp_hot_loop *hot, double percent)
{
    const lp_loop_figures *figures = &hot->figures;
    double per_iteration = *(const double *)((const char *)figures + kind->per_iteration);
    double work = figures->iterations * per_iteration;
    double share = percent / hot->percent;
    if (!hot->loop || isnan(work) || !(figures->seconds > 0) || !(share >= NEARLY_ALL))
        return;

    sum->work += work * share;
    sum->seconds += figures->seconds * share;
    sum->percent += percent;
}

/* The little that is not known counts as time without work. */
static double rate_of(known_work sum, double row_percent)
{
    double coverage = sum.percent / row_percent;
    return coverage >= NEARLY_ALL ? sum.work / sum.seconds * coverage / 1e9 : NAN;
}

/* Else shares of it say nothing of how much time the loops cover. */
static gboolean first_is_time(const lp_profile *profile)
{
    const lp_profile_event *first = lp_profile_first(profile);
    return first && (first->unit == LP_UNIT_NS || first->unit == LP_UNIT_CYCLES);
}

double lp_loop_rate_overall(const lp_profile *profile, const GPtrArray *loops, const char *column)
{
    const rate_kind *kind = kind_named(column);
    if (!kind || !first_is_time(profile))
        return NAN;

    known_work sum = {0};
    for (unsigned i = 0; i < loops->len; i++) {
        const lp_hot_loop *hot = loops->pdata[i];
        add_work(&sum, kind, hot, hot->percent);
    }
    return rate_of(sum, 100);
}

/* The site's context maps each lp_loop to its index among the hot ones, from 1. */
static lp_cell hot_loop_of(const lp_site *site)
{
    const lp_loop *loop = lp_code_loop_at(site->code, site->offset);
    return lp_number(GPOINTER_TO_UINT(g_hash_table_lookup((GHashTable *)site->context, loop)));
}

static const lp_key hot_loop_key = {
    "hot_loop", LP_KEY_NUMBER, LP_NEEDS_MODULE | LP_NEEDS_OFFSET | LP_NEEDS_PLACE | LP_NEEDS_LOOP,
    hot_loop_of, NULL};

/* By the table's keys, and last by the hot loop. */
static lp_grouping *split_by_loop(const lp_question *question, const lp_query *query,
                                  const GPtrArray *loops, GError **error)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < loops->len; i++) {
        const lp_hot_loop *hot = loops->pdata[i];
        if (hot->loop)
            g_hash_table_insert(indexes, (void *)hot->loop, GUINT_TO_POINTER(i + 1));
    }

    g_autoptr(GPtrArray) keys = lp_keys_expand(query->by ? query->by : "function", error);
    g_autoptr(lp_filter) filter = keys ? lp_filter_parse(query->where, error) : NULL;
    if (!filter)
        return NULL;

    g_ptr_array_add(keys, (void *)&hot_loop_key);
    lp_group_options options = lp_query_options(question->profile, query, keys, filter);
    options.context = indexes;
    options.self_only = TRUE;
    return lp_group_samples(question, &options, error);
}

/* The keys of a row -> its known_work. */
static GHashTable *work_by_row(const lp_grouping *split, unsigned event, const rate_kind *kind,
                               const GPtrArray *loops)
{
    GHashTable *rows =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    for (unsigned i = 0; i < split->groups->len; i++) {
        const lp_group *group = split->groups->pdata[i];
        unsigned index_from_1 = (unsigned)group->cells[group->width - 1].number;
        if (!index_from_1)
            continue;

        g_autoptr(GBytes) key = lp_cells_key(group->cells, group->width - 1);
        known_work *sum = g_hash_table_lookup(rows, key);
        if (!sum) {
            sum = g_new0(known_work, 1);
            g_hash_table_insert(rows, g_bytes_ref(key), sum);
        }
        double percent = 100 * group->tallies[event].weight / split->totals[event].weight;
        add_work(sum, kind, loops->pdata[index_from_1 - 1], percent);
    }
    return rows;
}

static void fill_column(lp_table *table, unsigned column, const lp_grouping *split,
                        const lp_profile_event *first, const rate_kind *kind,
                        const GPtrArray *loops)
{
    if (split->groups->len == 0)
        return;

    unsigned key_count = ((const lp_group *)split->groups->pdata[0])->width - 1;
    g_autofree char *samples = g_strconcat(first->column, "_samples", NULL);
    g_autoptr(GHashTable) works = work_by_row(split, first->index, kind, loops);
    for (unsigned row = 0; row < table->rows->len; row++) {
        lp_cell *cells = table->rows->pdata[row];
        g_autoptr(GBytes) key = lp_cells_key(cells, key_count);
        const known_work *sum = g_hash_table_lookup(works, key);
        if (sum && lp_table_get(table, row, samples).number >= LP_LEAST_SAMPLES)
            cells[column] = lp_number(rate_of(*sum, lp_table_get(table, row, "percent").number));
    }
}

gboolean lp_add_loop_rates(lp_table *table, const lp_question *question, const lp_query *query,
                           const GPtrArray *loops, GError **error)
{
    const lp_profile *profile = question->profile;
    g_autoptr(lp_grouping) split = split_by_loop(question, query, loops, error);
    if (!split)
        return FALSE;

    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < profile->from_loops->len; i++) {
        const rate_kind *kind = kind_named(profile->from_loops->pdata[i]);
        if (!kind || lp_table_find(table, kind->column) >= 0)
            continue;

        unsigned column = lp_table_add_column(table, (lp_column){.name = kind->column,
                                                                 .type = LP_REAL,
                                                                 .decimals = kind->decimals,
                                                                 .role = LP_ROLE_RATIO,
                                                                 .provenance = LP_BY_MODEL});
        if (first_is_time(profile))
            fill_column(table, column, split, lp_profile_first(profile), kind, loops);
        g_string_append_printf(names, "%s%s", names->len ? " and " : "", kind->column);
    }

    if (names->len)
        lp_note_add(table->notes, LP_ON_EVENTS, LP_REMARK,
                    "Estimated from iterations: %s, only where whole loops with known counts take "
                    "nearly all the time. --by loop%s or counters give more.",
                    names->str, lp_has_stand_ins(profile) ? "" : ", --simulate");
    return TRUE;
}
