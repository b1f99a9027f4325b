#include "analysis/query/query.h"

#include "analysis/query/columns.h"
#include "analysis/query/counts.h"
#include "analysis/query/data_keys.h"
#include "analysis/query/notes.h"
#include "analysis/query/off_cpu.h"
#include "analysis/query/rank_usage.h"
#include "analysis/sums/basic_blocks.h"
#include "counters/catalog/spec.h"
#include "counters/catalog/suggest.h"

#define LEAST_STATED_PERCENT 0.05
#define LEAST_SKID_PERCENT 1

gboolean lp_query_check(const lp_query *query, GError **error)
{
    g_autoptr(GPtrArray) keys = lp_keys_expand(query->by ? query->by : "function", error);
    g_autoptr(lp_filter) filter = keys ? lp_filter_parse(query->where, error) : NULL;
    return filter && (!query->across || lp_across_needs(query->across, error));
}

static gboolean sort_by_one(lp_table *table, const char *text, GError **error)
{
    gboolean is_signed = *text == '+' || *text == '-';
    g_autofree char *name = lp_column_name(text + is_signed);
    int column = lp_table_find(table, name);
    if (column >= 0) {
        g_array_index(table->columns, lp_column, column).is_asked_for = TRUE;
        lp_table_sort(table, column,
                      is_signed ? *text == '-' : !lp_column_is_key(lp_table_column(table, column)));
        return TRUE;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (unsigned i = 0; i < table->columns->len; i++)
        g_ptr_array_add(names, (void *)lp_table_column(table, i)->name);
    g_autofree char *suggestion = lp_suggest(name, names);
    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_USAGE,
                "cannot sort by '%s': this table has no such column%s", text, suggestion);
    return FALSE;
}

gboolean lp_sort_by(lp_table *table, const char *columns, GError **error)
{
    g_auto(GStrv) names = g_strsplit(*columns ? columns : " ", ",", -1);
    for (unsigned i = g_strv_length(names); i-- > 0;)
        if (!sort_by_one(table, g_strstrip(names[i]), error))
            return FALSE;
    return TRUE;
}

static gboolean has_samples(const lp_profile *profile, const lp_grouping *grouping)
{
    for (unsigned i = 0; i < profile->events->len; i++)
        if (grouping->totals[i].samples > 0)
            return TRUE;
    return FALSE;
}

static void add_skid_note(lp_table *table, const lp_grouping *grouping)
{
    const lp_skid *skid = &grouping->skid;
    gboolean is_fine = lp_table_find(table, "line") >= 0 || lp_table_find(table, "address") >= 0;
    double percent = 100 * skid->undecoded / skid->samples;
    if (!is_fine || !(percent >= LEAST_SKID_PERCENT))
        return;

    lp_note_add(table->notes, LP_ON_SKID, LP_REMARK,
                "Skid blurs %.0f%% of the samples, which stay a few instructions after their "
                "cause, as their code was not decoded: %s.",
                percent,
                skid->cause ? skid->cause->message
                            : "no symbol or unwind table bounds its function");
}

static void add_pooling_note(lp_table *table, const lp_profile *profile,
                             const lp_grouping *grouping)
{
    if (grouping->unpooled)
        lp_note_add(table->notes, LP_ON_SAMPLES, LP_REMARK,
                    "Instructions are not pooled per basic block: %s.",
                    grouping->unpooled->message);
    else if (grouping->needs & LP_NEEDS_BLOCK && lp_profile_pools(profile))
        lp_note_add(table->notes, LP_ON_SAMPLES, LP_REMARK,
                    "Sampled instructions are pooled per basic block.");
}

static void add_own_code_note(lp_table *table, const lp_profile *profile,
                              const lp_grouping *grouping)
{
    const lp_profile_event *first = lp_profile_first(profile);
    if (!first || !(grouping->own_weight > 0))
        return;

    double percent = 100 * grouping->own_weight / grouping->totals[first->index].weight;
    if (percent >= LEAST_STATED_PERCENT)
        lp_note_add(table->notes, LP_ON_PROBES, LP_REMARK,
                    "lastprof's own code in the program took %.1f%% of %s; it "
                    "is kept apart as " LP_OWN_NAME ".",
                    percent, first->column);
}

/* Of the keys that users can name, only those of scripts need stacks. */
static void add_script_note(lp_table *table, const lp_profile *profile, lp_needs asked)
{
    if (!(asked & LP_NEEDS_STACK) || profile->has_stacks)
        return;

    /* Java's and JavaScript's functions have samples of their own. */
    for (unsigned row = 0; row < table->rows->len; row++)
        if (lp_table_get(table, row, "script_file").text ||
            (lp_table_get(table, row, "script_function").text && !lp_row_is_own(table, row)))
            return;
    gboolean filter_has_matched = table->rows->len > 0 && lp_table_find(table, "script_file") < 0;
    if (!filter_has_matched)
        lp_note_prepend(table->notes, LP_ON_TABLE, LP_WARNING,
                        "script_function and script_file are empty, as Python "
                        "functions are named only in call stacks; record with -g.");
}

void lp_query_add_notes(lp_table *table, const lp_question *question, const lp_grouping *grouping)
{
    const lp_profile *profile = question->profile;
    lp_add_recording_notes(table->notes, profile);
    if (profile->has_readings) {
        lp_add_counter_notes(table->notes, profile);
        lp_add_counting_notes(table->notes, profile);
        return;
    }
    const lp_part *part = profile->parts->pdata[0];
    if (table->rows->len == 0)
        lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK, "%s",
                    has_samples(profile, grouping) ? "No sample matches --where."
                    : question->has_window         ? "There are no samples within --from and --to."
                    : !part->end || part->run->delay_ns || !lp_profile_first(profile)
                        ? "There are no samples."
                        : "There are no samples: no thread ran long enough for this rate.");
    lp_add_counter_notes(table->notes, profile);
    lp_add_sampling_notes(table->notes, question, grouping);
    add_own_code_note(table, profile, grouping);
    lp_add_data_notes(table);
    lp_add_blocked_note(table);
    lp_add_heap_note(table->notes, profile);
    if (table->rows->len) {
        add_skid_note(table, grouping);
        add_pooling_note(table, profile, grouping);
    }
}

static GPtrArray *expand(const char *list, GError **error)
{
    return *list ? lp_keys_expand(list, error) : g_ptr_array_new();
}

/* Counts can be added up, but not split further than `stat` did. Nested regions overlap, so they
 * cannot be added up either. */
static gboolean check_counted(const lp_profile *profile, lp_needs needs, GError **error)
{
    g_autoptr(GPtrArray) own = expand(profile->only_keys, error);
    if (!own)
        return FALSE;
    lp_needs held = lp_keys_needs(own);
    if (held & LP_NEEDS_THREAD || ((const lp_part *)profile->parts->pdata[0])->run->rank_from_1)
        held |= LP_NEEDS_RANK;
    needs &= ~LP_NEEDS_REPEAT;
    if (needs & ~held || held & ~needs & LP_NEEDS_REGION)
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "this recording holds only the counts of 'lastprof stat%s%s'; %s",
                    *profile->only_keys ? " --by " : "", profile->only_keys,
                    needs & LP_NEEDS_MODULE ? "'lastprof record' finds functions and lines"
                    : needs & ~held         ? "count again by the keys that you need"
                                            : "keep region among the keys");
    return !(needs & ~held || held & ~needs & LP_NEEDS_REGION);
}

static gboolean check_keys(const lp_question *question, const lp_group_options *options,
                           GError **error)
{
    const lp_profile *profile = question->profile;
    if (options->across_needs == LP_NEEDS_RANK && profile->is_script) {
        g_set_error(
            error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
            "each step of this recording has its own ranks; choose one with --where step=N");
        return FALSE;
    }
    if (options->across_needs == LP_NEEDS_RANK && profile->ranks->len == 0) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "this recording has no ranks; --across thread compares its threads");
        return FALSE;
    }
    lp_needs needs = lp_keys_needs(options->keys) | lp_filter_needs(options->filter) |
                     options->across_needs | (question->has_window ? LP_NEEDS_TIME : 0);
    if (needs & LP_NEEDS_TIME && ((const lp_part *)profile->parts->pdata[0])->is_timeless) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "a merged recording no longer has its samples' times; report the one that it "
                    "was merged from");
        return FALSE;
    }
    return !profile->only_keys || check_counted(profile, needs, error);
}

/* `shown` are the keys that have columns. */
static lp_table *tabulate(const lp_question *question, lp_group_options options,
                          const GPtrArray *shown, GError **error)
{
    const lp_profile *profile = question->profile;
    g_autoptr(lp_across) across = options.across =
        options.across_needs ? lp_across_new(profile, options.across_needs, shown, options.filter)
                             : NULL;
    g_autoptr(lp_grouping) grouping = lp_group_samples(question, &options, error);
    if (!grouping)
        return NULL;
    lp_table *table = question->profile->has_readings
                          ? lp_tabulate_counts(question, options.keys, grouping)
                          : lp_tabulate(question->profile, options.keys, grouping);
    if (across)
        lp_across_add_columns(across, table);
    else
        lp_add_usage_columns(table, question, shown, options.filter);
    lp_query_add_notes(table, question, grouping);
    return table;
}

/* A rank's number means nothing without its step. */
static void keep_steps_apart(GPtrArray *keys)
{
    const lp_key *step = lp_key_find("step", NULL);
    gboolean has_ranks = g_ptr_array_find(keys, lp_key_find("rank", NULL), NULL) ||
                         g_ptr_array_find(keys, lp_key_find("peer", NULL), NULL);
    if (has_ranks && !g_ptr_array_find(keys, step, NULL))
        g_ptr_array_insert(keys, 0, (void *)step);
}

/* Across the ranks of `stat --by rank`, a row per rank would say nothing. */
static GPtrArray *keys_of(const lp_profile *profile, const lp_query *query, GError **error)
{
    const char *counted = profile->only_keys;
    if (query->by || !counted) {
        GPtrArray *asked = expand(query->by ? query->by : "function", error);
        if (asked && profile->is_script)
            keep_steps_apart(asked);
        return asked;
    }

    GPtrArray *keys = expand(counted, error);
    for (unsigned i = keys && query->across ? keys->len : 0; i-- > 0;)
        if (!(((const lp_key *)keys->pdata[i])->needs & (LP_NEEDS_REGION | LP_NEEDS_TIME)))
            g_ptr_array_remove_index(keys, i);
    return keys;
}

lp_group_options lp_query_options(const lp_profile *profile, const lp_query *query,
                                  const GPtrArray *keys, const lp_filter *filter)
{
    uint64_t own_ns = ((const lp_part *)profile->parts->pdata[0])->run->interval_ns;
    return (lp_group_options){.keys = keys,
                              .filter = filter,
                              .self_only = query->self_only,
                              .in_own_code = query->in_own_code,
                              .interval_ns = query->interval_ns ? query->interval_ns
                                             : own_ns           ? own_ns
                                                                : 1000000000};
}

lp_grouping *lp_query_group_by(const lp_question *question, const lp_query *query,
                               const GPtrArray *keys, struct lp_calls *calls, GError **error)
{
    g_autoptr(lp_filter) filter = lp_filter_parse(query->where, error);
    if (!filter)
        return NULL;
    lp_group_options options = lp_query_options(question->profile, query, keys, filter);
    options.calls = calls;
    return check_keys(question, &options, error) ? lp_group_samples(question, &options, error)
                                                 : NULL;
}

lp_grouping *lp_query_group(const lp_question *question, const lp_query *query, const lp_key *key,
                            struct lp_calls *calls, GError **error)
{
    g_autoptr(GPtrArray) keys = expand(query->by ? query->by : "", error);
    if (!keys)
        return NULL;
    g_ptr_array_insert(keys, 0, (void *)key);
    return lp_query_group_by(question, query, keys, calls, error);
}

lp_table *lp_query_run(const lp_question *question, const lp_query *query, GError **error)
{
    const lp_profile *profile = question->profile;
    gboolean counted = profile->has_readings;
    g_autoptr(GPtrArray) shown = keys_of(profile, query, error);
    g_autoptr(lp_filter) filter = shown ? lp_filter_parse(query->where, error) : NULL;
    if (!filter)
        return NULL;
    g_autoptr(GPtrArray) keys = keys_of(profile, query, NULL);
    lp_group_options options = lp_query_options(profile, query, keys, filter);
    if ((query->across && !(options.across_needs = lp_across_needs(query->across, error))) ||
        !check_keys(question, &options, error))
        return NULL;
    if (counted)
        g_ptr_array_add(keys, (void *)&lp_repeat_key);
    g_autoptr(lp_table) table = tabulate(question, options, shown, error);
    if (table && table->rows->len == 0 && query->where) {
        lp_table_free(table);
        lp_filter_ignore_case(filter);
        table = tabulate(question, options, shown, error);
    }
    if (!table)
        return NULL;
    add_script_note(table, profile, lp_keys_needs(keys) | lp_filter_needs(filter));

    for (unsigned i = shown->len; i-- > 0;)
        lp_table_sort(table, i, FALSE);
    if (counted && lp_table_find(table, "process") >= 0)
        lp_table_sort(table, lp_table_find(table, "process"), FALSE);
    if (lp_keys_needs(keys) & LP_NEEDS_DETAIL)
        lp_sort_data_rows(table);
    if (!counted)
        lp_table_sort(table, lp_table_find(table, "percent"), TRUE);
    lp_put_own_rows_last(table);
    if (lp_keys_needs(keys) & LP_NEEDS_TIME)
        lp_table_sort(table, lp_table_find(table, "time"), FALSE);
    return !query->sort || lp_sort_by(table, query->sort, error) ? g_steal_pointer(&table) : NULL;
}
