#include "analysis/diff/rows.h"

#include "analysis/diff/match.h"
#include "analysis/model/metrics.h"
#include "analysis/query/calls.h"
#include "analysis/query/counts.h"
#include "analysis/query/query.h"
#include "analysis/query/stand_ins.h"
#include "probes/ledger.h"

/* One event in one run of a row. */
typedef struct lp_amount {
    double value;      /* NAN if it was not measured there */
    double squares;    /* of the weights of its samples */
    double mismatched; /* as in lp_tally */
} amount;

typedef struct {
    lp_matched *matched;
    const lp_diff_query *query;
    lp_matcher *matcher;
    GHashTable *rows; /* by the bytes of their translated cells */
    unsigned index;   /* of the profile at hand */
    const lp_profile *profile;
    GPtrArray *of_calls;      /* its calls' rows, by index */
    gboolean has_one_command; /* in each profile, so its name may differ between them */
} collector;

static gboolean is_total(const char *by)
{
    return by && (!*by || g_ascii_strcasecmp(by, LP_BY_TOTAL) == 0);
}

gboolean lp_diff_query_check(const lp_diff_query *query, GError **error)
{
    return lp_query_check(
        &(lp_query){.by = is_total(query->by) ? NULL : query->by, .where = query->where}, error);
}

/* Recordings of `stat` have only the keys that they were counted by. */
static const char *default_keys(const lp_sides *sides)
{
    const char *first = ((const lp_profile *)sides->profiles->pdata[0])->only_keys;
    for (unsigned i = 1; i < sides->profiles->len; i++)
        if (g_strcmp0(first, ((const lp_profile *)sides->profiles->pdata[i])->only_keys) != 0)
            return LP_BY_TOTAL;
    return first ? first : "function";
}

static gboolean is_named_in(const char *list, const lp_key *key)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++)
        if (lp_key_find(*name, NULL) == key)
            return TRUE;
    return FALSE;
}

/* Some columns that a key brings along differ between any two runs or builds. */
static GPtrArray *keys_of(const char *by, GError **error)
{
    static const char *const fleeting[] = {"tid",         "host",       "depth",
                                           "vector_bits", "arithmetic", NULL};
    GPtrArray *keys = is_total(by) ? g_ptr_array_new() : lp_keys_expand(by, error);
    for (unsigned i = keys ? keys->len : 0; i-- > 0;) {
        const lp_key *key = keys->pdata[i];
        if (g_str_equal(key->name, "process") ||
            (g_strv_contains(fleeting, key->name) && !is_named_in(by, key)))
            g_ptr_array_remove_index(keys, i);
    }
    return keys;
}

static lp_matched_row *new_row(const lp_matched *matched)
{
    lp_matched_row *row = g_new0(lp_matched_row, 1);
    row->cells = g_new0(lp_cell, matched->keys->len + 1);
    row->amounts = g_new0(amount, matched->starts[matched->sides->profiles->len]);
    return row;
}

static void free_row(void *data)
{
    lp_matched_row *row = data;
    g_free(row->cells);
    g_free(row->amounts);
    g_free(row);
}

void lp_matched_free(lp_matched *matched)
{
    g_ptr_array_unref(matched->keys);
    g_ptr_array_unref(matched->rows);
    g_ptr_array_unref(matched->usual);
    free_row(matched->total);
    g_free(matched->starts);
    g_free(matched);
}

static lp_matched_row *row_of(const collector *c, const lp_cell *cells,
                              const lp_matched_row *caller)
{
    lp_matched *matched = c->matched;
    unsigned width = matched->keys->len;
    lp_cell *identity = g_new(lp_cell, width + 1);
    memcpy(identity, cells, width * sizeof *cells);
    lp_matcher_translate(c->matcher, matched->keys, identity);
    for (unsigned i = 0; c->has_one_command && i < width; i++)
        if (g_str_equal(((const lp_key *)matched->keys->pdata[i])->name, "command"))
            identity[i] = lp_text(NULL);
    identity[width] = lp_number(caller ? (double)caller->index : NAN);
    g_autoptr(GBytes) key = g_bytes_new_take(identity, (width + 1) * sizeof *identity);
    lp_matched_row *row = g_hash_table_lookup(c->rows, key);
    if (!row) {
        row = new_row(matched);
        row->caller = caller;
        row->index = matched->rows->len;
        g_ptr_array_add(matched->rows, row);
        g_hash_table_insert(c->rows, g_bytes_ref(key), row);
    }
    memcpy(row->cells, cells, width * sizeof *cells);
    return row;
}

static void list_calls(const collector *c, const lp_calls *calls)
{
    g_ptr_array_set_size(c->of_calls, 0);
    for (unsigned i = 0; i < lp_calls_all(calls)->len; i++) {
        const lp_call *call = lp_calls_all(calls)->pdata[i];
        lp_cell cells[] = {{call->function, NAN}, {call->file, NAN}, {call->module, NAN}};
        g_ptr_array_add(
            c->of_calls,
            row_of(c, cells, call->caller ? c->of_calls->pdata[call->caller->index] : NULL));
    }
}

/* One block is drawn for so many bytes. The blocks that are exact cannot be told from those, so
 * all count as drawn, unless none of the group's was left out. */
static double heap_variance(const lp_profile *profile, const lp_group *group,
                            const lp_profile_event *event, double value)
{
    const lp_profile_event *count = lp_profile_column(profile, "alloc_count");
    const lp_profile_event *bytes = lp_profile_column(profile, "alloc_bytes");
    if (event->probe != LP_PROBE_HEAP || !count || !bytes || !(count->traits & LP_ESTIMATED))
        return 0;
    const lp_tally *blocks = &group->tallies[count->index];
    if (blocks->weight <= blocks->behind)
        return 0;
    double draws = fmin(group->tallies[bytes->index].weight / LP_HEAP_SAMPLE_BYTES, blocks->behind);
    return event == count ? value * value / fmax(draws, 1) : fabs(value) * LP_HEAP_SAMPLE_BYTES;
}

static amount amount_in(const collector *c, const lp_group *group, const lp_profile_event *event)
{
    const lp_tally *tally = &group->tallies[event->index];
    if (group->unseen[event->index] && !(event->probe && tally->samples))
        return (amount){NAN, 0, 0};
    if (event->source == LP_COUNTED)
        return (amount){lp_counted_value(event, tally, c->matched->rows_overlap), 0, 0};
    if (event->source == LP_SAMPLED)
        return (amount){tally->weight, tally->squares, 0};
    double value = event->is_peak ? tally->peak : tally->weight;
    return (amount){value, heap_variance(c->profile, group, event, value), 0};
}

static void add_group(const collector *c, const lp_matched_row *row, const lp_group *group)
{
    const GPtrArray *events = c->profile->events;
    size_t run = (size_t)group->cells[group->width - 1].number;
    amount *sums = row->amounts + c->matched->starts[c->index] + run * events->len;
    for (unsigned i = 0; i < events->len; i++) {
        const lp_profile_event *event = events->pdata[i];
        amount more = amount_in(c, group, event);
        sums[i].value = event->is_peak && !isnan(more.value) ? fmax(sums[i].value, more.value)
                                                             : sums[i].value + more.value;
        sums[i].squares += more.squares;
        sums[i].mismatched += group->tallies[i].mismatched;
    }
}

/* Beside `stat`, whose clock includes system time, samples must stand for all that was counted. */
static void scale_to_counters(const lp_profile *profile, lp_grouping *grouping)
{
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        double factor = event->total / grouping->totals[i].weight;
        for (unsigned j = 0; isnormal(factor) && j < grouping->groups->len; j++)
            ((lp_group *)grouping->groups->pdata[j])->tallies[i].weight *= factor;
    }
}

static double *usual_weights(const lp_profile *profile, const lp_grouping *grouping)
{
    double *usual = g_new0(double, profile->events->len);
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        const lp_tally *all = &grouping->totals[i];
        if (event->source == LP_SAMPLED)
            usual[i] = all->weight > 0 ? all->squares / all->weight : (double)event->period;
    }
    return usual;
}

static gboolean folds_waiting(const collector *c)
{
    const GPtrArray *keys = c->matched->keys;
    return c->query->folds_waiting && keys->len && keys->pdata[0] == lp_key_find("function", NULL);
}

static const lp_matched_row *row_of_group(const collector *c, const lp_group *group)
{
    unsigned width = c->matched->keys->len;
    const char *activity = folds_waiting(c) ? group->cells[width].text : NULL;
    const char *waiting = lp_activities[lp_activity_named(activity)].row;
    if (!waiting)
        return row_of(c, group->cells, NULL);

    g_autofree lp_cell *cells = g_new(lp_cell, width);
    for (unsigned i = 0; i < width; i++)
        cells[i] = lp_text(i == 0 ? waiting : NULL);
    return row_of(c, cells, NULL);
}

static lp_grouping *group(const collector *c, lp_calls *calls, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (unsigned i = 0; !calls && i < c->matched->keys->len; i++)
        g_ptr_array_add(keys, c->matched->keys->pdata[i]);
    if (calls)
        g_ptr_array_add(keys, (void *)&lp_call_key);
    if (folds_waiting(c))
        g_ptr_array_add(keys, (void *)lp_key_find("activity", NULL));
    g_ptr_array_add(keys, (void *)&lp_repeat_key);
    lp_grouping *grouping = lp_query_group_by(
        LP_WHOLE_RUN_OF(c->profile), &(lp_query){.where = c->query->where}, keys, calls, error);
    /* A renamed binary is known by its symbols, which must have been looked up. */
    if (grouping && grouping->needs & LP_NEEDS_MODULE && !(grouping->needs & LP_NEEDS_OFFSET)) {
        g_autoptr(lp_table) symbols G_GNUC_UNUSED =
            lp_query_run(LP_WHOLE_RUN_OF(c->profile), &(lp_query){.by = "symbol"}, NULL);
    }
    return grouping;
}

static gboolean add_profile(const collector *c, GError **error)
{
    lp_matched *matched = c->matched;
    g_autoptr(lp_calls) calls = c->query->by_calls ? lp_calls_new(FALSE) : NULL;
    g_autoptr(lp_grouping) grouping = group(c, calls, error);
    if (!grouping) {
        g_prefix_error(error, "%s: ", c->profile->name);
        return FALSE;
    }
    if (c->profile->tells_code && lp_sides_are_mixed(matched->sides))
        scale_to_counters(c->profile, grouping);
    g_ptr_array_add(matched->usual, usual_weights(c->profile, grouping));
    lp_matcher_turn_to(c->matcher, c->profile);
    if (calls)
        list_calls(c, calls);
    for (unsigned i = 0; i < grouping->groups->len; i++) {
        const lp_group *group = grouping->groups->pdata[i];
        if (group->cells[group->width - 1].number >= c->profile->repeats)
            continue; /* that run was cut short */
        add_group(c, matched->total, group);
        for (const lp_matched_row *row = calls
                                             ? c->of_calls->pdata[(unsigned)group->cells[0].number]
                                             : row_of_group(c, group);
             row; row = row->caller)
            add_group(c, row, group);
    }
    return TRUE;
}

static gboolean have_one_command(const lp_sides *sides)
{
    for (unsigned i = 0; i < sides->profiles->len; i++) {
        const GPtrArray *parts = ((const lp_profile *)sides->profiles->pdata[i])->parts;
        const char *only = NULL;
        for (unsigned j = 0; j < parts->len; j++) {
            const GPtrArray *threads =
                lp_records_all(((const lp_part *)parts->pdata[j])->records, LP_THREAD);
            for (unsigned k = 0; k < threads->len; k++) {
                const char *command = ((const lp_thread_record *)threads->pdata[k])->command;
                if (only && command && !g_str_equal(only, command))
                    return FALSE;
                only = only ? only : command;
            }
        }
    }
    return TRUE;
}

lp_matched *lp_match_rows(const lp_sides *sides, const lp_diff_query *query, GError **error)
{
    GPtrArray *keys = keys_of(query->by_calls ? "function"
                              : query->by     ? query->by
                                              : default_keys(sides),
                              error);
    if (!keys)
        return NULL;
    g_autoptr(lp_matched) matched = g_new(lp_matched, 1);
    *matched = (lp_matched){.sides = sides,
                            .keys = keys,
                            .rows = g_ptr_array_new_with_free_func(free_row),
                            .rows_overlap = lp_side_first(sides, LP_BASE)->has_readings &&
                                            lp_keys_needs(keys) & LP_NEEDS_REGION,
                            .starts = g_new0(size_t, sides->profiles->len + 1),
                            .usual = g_ptr_array_new_with_free_func(g_free)};
    for (unsigned i = 0; i < sides->profiles->len; i++) {
        const lp_profile *profile = sides->profiles->pdata[i];
        matched->starts[i + 1] =
            matched->starts[i] + (size_t)profile->repeats * profile->events->len;
    }
    matched->total = new_row(matched);
    g_autoptr(lp_matcher) matcher = lp_matcher_new();
    g_autoptr(GHashTable) rows =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GPtrArray) of_calls = g_ptr_array_new();
    gboolean has_one_command = have_one_command(sides);
    for (unsigned i = 0; i < sides->profiles->len; i++)
        if (!add_profile(&(collector){matched, query, matcher, rows, i, sides->profiles->pdata[i],
                                      of_calls, has_one_command},
                         error))
            return NULL;
    matched->lacked_text = lp_matcher_lacked_text(matcher);
    return g_steal_pointer(&matched);
}

/* A row's samples are binomial, as in ratio.c, and the last period is cut short. Even an exact
 * count moves by a few with addresses and the environment, for which Poisson's variance stands. */
static double variance_of(amount own, double whole, double usual)
{
    double share = whole > 0 ? fmin(own.value / whole, 1) : 0;
    return own.squares * (1 - share) + usual * usual + fabs(own.value);
}

static gboolean is_impossible_ipc(const lp_profile *profile, const amount *amounts, double ipc)
{
    const lp_profile_event *time =
        lp_native_time_event(profile, lp_stand_in_metric(profile, "ipc"));
    if (!time)
        return FALSE;

    amount own = amounts[time->index];
    return lp_mismatch_in(profile->mismatch, ipc, own.mismatched / own.value) != LP_MISMATCHES;
}

/* Each event is sampled on its own, so their effects on a ratio or a formula add up. */
static void add_run(const lp_profile *profile, const lp_diff_measure *measure,
                    const amount *amounts, const double *usual, lp_series *series)
{
    double *values = g_newa(double, profile->events->len);
    for (unsigned i = 0; i < profile->events->len; i++)
        values[i] = amounts[i].value;
    double value = lp_measure_value(profile, measure, values), variance = 0;
    if (measure->is_ipc && measure->stands_in && is_impossible_ipc(profile, amounts, value))
        return;

    for (unsigned i = 0; isfinite(value) && i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        double whole = usual[i] > 0 ? event->total / profile->repeats : 0;
        double step = sqrt(variance_of(amounts[i], whole, usual[i])) / 100;
        values[i] += step;
        variance += pow(100 * (lp_measure_value(profile, measure, values) - value), 2);
        values[i] = amounts[i].value;
    }
    if (isfinite(value))
        lp_series_add(series, fmax(value, 0), variance);
}

void lp_matched_series(const lp_matched *matched, const lp_matched_row *row,
                       const lp_diff_measure *measure, lp_series series[LP_SIDES])
{
    series[LP_BASE] = series[LP_NEW] = (lp_series){0};
    for (unsigned i = 0; i < matched->sides->profiles->len; i++) {
        const lp_profile *profile = matched->sides->profiles->pdata[i];
        for (size_t run = 0; run < (measure->stands_in ? 1 : profile->repeats); run++)
            add_run(profile, measure,
                    row->amounts + matched->starts[i] + run * profile->events->len,
                    matched->usual->pdata[i], &series[lp_side_of(matched->sides, i)]);
    }
}
