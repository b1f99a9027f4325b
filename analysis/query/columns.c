#include "analysis/query/columns.h"

#include "analysis/model/metrics.h"
#include "analysis/query/data_keys.h"
#include "analysis/query/mismatch_notes.h"

static const char *const default_columns[] = {"cycles", "instructions", "cache_misses",
                                              "branch_misses", NULL};

const lp_ratio_rule lp_ratio_rules[] = {
    {"ipc", "IPC", "instructions", "cycles", 1, LP_LEAST_SAMPLES, 2},
    {"cache_mpki", "cache MPKI", "cache-misses", "instructions", 1000, 0, 2},
    {"branch_mpki", "branch MPKI", "branch-misses", "instructions", 1000, 0, 2},
    {0},
};

typedef struct {
    const lp_profile_event *above, *below;
} operands;

static operands operands_of(const lp_profile *profile, const lp_ratio_rule *rule)
{
    operands both = {lp_profile_role(profile, rule->above), lp_profile_role(profile, rule->below)};
    return lp_event_is_sound(both.above) && lp_event_is_sound(both.below) &&
                   both.above->modes == both.below->modes
               ? both
               : (operands){0};
}

gboolean lp_ratio_operands(const lp_profile *profile, const lp_ratio_rule *rule,
                           const lp_profile_event *both[2])
{
    operands found = operands_of(profile, rule);
    both[0] = found.above;
    both[1] = found.below;
    return found.above != NULL;
}

GPtrArray *lp_event_columns(const lp_profile *profile)
{
    GPtrArray *columns = g_ptr_array_new();
    for (const char *const *column = default_columns; *column; column++)
        g_ptr_array_add(columns, (void *)*column);
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        if (!event->twin_of && !g_strv_contains(default_columns, event->column))
            g_ptr_array_add(columns, (void *)event->column);
    }
    return columns;
}

double lp_ratio_overall(const lp_profile *profile, const lp_ratio_rule *rule)
{
    operands both = operands_of(profile, rule);
    return both.above ? lp_number(rule->factor * both.above->total / both.below->total).number
                      : NAN;
}

typedef struct {
    const lp_profile *profile;
    const lp_grouping *grouping;
    const lp_profile_event *first;
    GPtrArray *events; /* in the order of their columns; NULL for a default that is absent */
    operands ratios[G_N_ELEMENTS(lp_ratio_rules)];
    GPtrArray *metrics;          /* of lp_sampled_metric */
    double first_total, seconds; /* what 100% stands for */
    gboolean has_latency;
    lp_notes *notes; /* the table's */
} layout;

lp_column lp_event_column(const char *name, const lp_profile_event *event)
{
    if (!event)
        return (lp_column){.name = name, .type = LP_INTEGER};
    return (lp_column){.name = name,
                       .type = event->formula ? LP_REAL : LP_INTEGER,
                       .unit = event->unit,
                       .role = event->counts_misses ? LP_ROLE_MISSES : LP_ROLE_FIGURE,
                       .provenance = event->provenance};
}

lp_column lp_metric_column(const lp_profile_metric *metric)
{
    gboolean is_cycles = g_strcmp0(metric->stands_for, "cycles") == 0;
    return (lp_column){.name = metric->column,
                       .type = LP_REAL,
                       .decimals = metric->decimals,
                       .unit = is_cycles ? LP_UNIT_CYCLES : LP_UNIT_NONE,
                       .role = is_cycles ? LP_ROLE_FIGURE : LP_ROLE_RATIO,
                       .provenance = metric->provenance};
}

static lp_column share_column(const layout *l)
{
    return (lp_column){.name = "percent",
                       .type = LP_REAL,
                       .decimals = 1,
                       .unit = LP_UNIT_PERCENT,
                       .role = LP_ROLE_SHARE,
                       .provenance = l->first ? l->first->provenance : 0};
}

static lp_column ratio_column(const lp_ratio_rule *rule)
{
    return (lp_column){.name = rule->column,
                       .type = LP_REAL,
                       .decimals = rule->decimals,
                       .role = LP_ROLE_RATIO,
                       .provenance = LP_BY_SAMPLING};
}

static void add_with_interval(lp_table *table, lp_column column)
{
    lp_table_add_column(table, column);
    lp_table_add_column(table, lp_low_column(column));
    lp_table_add_column(table, lp_high_column(column));
}

static gboolean has_samples(const lp_profile_event *event)
{
    return !event || event->source != LP_EXACT || event->traits & LP_ESTIMATED;
}

static void add_event_columns(lp_table *table, layout *l, const char *column)
{
    const lp_profile_event *event = lp_profile_column(l->profile, column);
    g_ptr_array_add(l->events, (void *)event);
    lp_table_add_column(table, lp_event_column(column, event));
    if (has_samples(event))
        lp_table_add_column(table, lp_samples_column(lp_event_column(column, event)));
}

/* Whether the keys leave nothing of it. */
static gboolean is_left_out(const layout *l, const char *column)
{
    const lp_profile_event *event = lp_profile_column(l->profile, column);
    return event && ((event->of_regions && !(l->grouping->needs & LP_NEEDS_REGION)) ||
                     (event->lacks & LP_LACKS_CODE && l->grouping->needs & LP_NEEDS_MODULE));
}

/* On a narrow terminal, the shares that are small in the whole run go first. */
static void add_metric_columns(lp_table *table, const lp_profile *profile,
                               const lp_profile_metric *metric)
{
    lp_column column = lp_metric_column(metric), shown = column;
    if (metric->is_share && lp_metric_overall(profile, metric) < 0.12)
        shown.detail = shown.is_telling = TRUE;

    lp_table_add_column(table, shown);
    lp_table_add_column(table, lp_low_column(column));
    lp_table_add_column(table, lp_high_column(column));
}

static void add_value_columns(lp_table *table, layout *l)
{
    lp_table_add_column(table, share_column(l));
    lp_table_add_column(table, (lp_column){.name = "seconds_est",
                                           .type = LP_REAL,
                                           .decimals = 3,
                                           .unit = LP_UNIT_SECONDS,
                                           .role = LP_ROLE_DURATION,
                                           .provenance = LP_BY_SAMPLING});

    g_autoptr(GPtrArray) columns = lp_event_columns(l->profile);
    for (unsigned i = 0; i < columns->len; i++)
        if (!is_left_out(l, columns->pdata[i]))
            add_event_columns(table, l, columns->pdata[i]);
    for (size_t i = 0; lp_ratio_rules[i].column; i++) {
        const lp_ratio_rule *rule = &lp_ratio_rules[i];
        l->ratios[i] = operands_of(l->profile, rule);
        add_with_interval(table, ratio_column(rule));
    }
    l->has_latency = !isnan(lp_mean_latency(l->profile, l->grouping->totals));
    if (l->has_latency)
        lp_table_add_column(table, (lp_column){.name = "latency",
                                               .type = LP_REAL,
                                               .decimals = 1,
                                               .unit = LP_UNIT_CYCLES,
                                               .provenance = LP_BY_SAMPLING});
    for (unsigned i = 0; i < l->profile->metrics->len; i++) {
        const lp_profile_metric *metric = l->profile->metrics->pdata[i];
        g_ptr_array_add(l->metrics,
                        lp_sampled_metric_new(l->profile, metric, l->seconds / l->first_total));
        add_metric_columns(table, l->profile, metric);
    }
}

static void add_inclusive_columns(lp_table *table, const layout *l)
{
    lp_table_add_column(table, lp_inclusive_column(share_column(l)));
    for (unsigned i = 0; i < l->events->len; i++) {
        const lp_profile_event *event = l->events->pdata[i];
        if (!event)
            continue;
        lp_column column = lp_inclusive_column(lp_event_column(event->column, event));
        column.type = LP_INTEGER;
        lp_table_add_column(table, column);
    }
    for (const lp_ratio_rule *rule = lp_ratio_rules; rule->column; rule++)
        add_with_interval(table, lp_inclusive_column(ratio_column(rule)));
}

static double samples_behind(const layout *l, const lp_profile_event *event, const lp_group *group)
{
    if (!event->formula)
        return event->probe ? group->tallies[event->index].behind
                            : group->tallies[event->index].samples;
    double sum = 0;
    const GPtrArray *names = lp_formula_names(event->formula);
    for (unsigned i = 0; i < names->len; i++)
        sum += group->tallies[lp_profile_column(l->profile, names->pdata[i])->index].samples;
    return sum;
}

static lp_estimate estimate_of(const layout *l, const lp_profile_event *event,
                               const lp_group *group)
{
    const lp_tally *all = &l->grouping->totals[event->index];
    double usual = all->weight > 0 ? all->squares / all->weight : (double)event->period;
    return (lp_estimate){group->tallies[event->index], event->total, usual};
}

static lp_ratio ratio_in(const layout *l, size_t rule, const lp_group *group)
{
    operands both = l->ratios[rule];
    if (!both.above || group->unseen[both.above->index] || group->unseen[both.below->index])
        return (lp_ratio){NAN, NAN, NAN};
    lp_estimate above = estimate_of(l, both.above, group),
                below = estimate_of(l, both.below, group);
    return lp_ratio_of(&above, &below, lp_ratio_rules[rule].least_above);
}

static lp_cell *put_interval(lp_cell *cell, lp_ratio ratio, double factor)
{
    *cell++ = lp_number(factor * ratio.value);
    *cell++ = lp_number(factor * ratio.low);
    *cell++ = lp_number(factor * ratio.high);
    return cell;
}

static lp_ratio metric_in(const layout *l, unsigned index, const lp_estimate *estimates)
{
    lp_ratio ratio = lp_sampled_metric_in(l->metrics->pdata[index], estimates);
    const lp_profile_event *time =
        lp_native_time_event(l->profile, l->profile->metrics->pdata[index]);
    if (!time)
        return ratio;

    const lp_tally *tally = &estimates[time->index].tally;
    lp_mismatch_kind kind =
        lp_mismatch_in(l->profile->mismatch, ratio.value, tally->mismatched / tally->weight);
    if (kind == LP_MISMATCHES)
        return ratio;

    lp_add_mismatch_note(l->notes, l->profile, kind);
    return (lp_ratio){NAN, NAN, NAN};
}

static void fill_metrics(const layout *l, const lp_group *group, const double *values,
                         lp_cell *cell)
{
    g_autofree lp_estimate *estimates = g_new(lp_estimate, l->profile->events->len);
    for (unsigned i = 0; i < l->profile->events->len; i++) {
        estimates[i] = estimate_of(l, l->profile->events->pdata[i], group);
        estimates[i].tally.weight = values[i];
    }
    for (unsigned i = 0; i < l->metrics->len; i++)
        cell = put_interval(cell, metric_in(l, i, estimates), 1);
}

/* A probe's figure stands even if it could not enter every process of the row. A function that
 * has no calls may just not be instrumented, and a heap that was not read is not empty. */
static double value_in(const lp_profile_event *event, const lp_group *group)
{
    const lp_tally *tally = &group->tallies[event->index];
    if (event->probe && tally->samples)
        return event->is_peak ? tally->peak : tally->weight;
    return group->unseen[event->index] || event->traits & (LP_OF_CALLEE | LP_PARTLY_KNOWN) ||
                   (event->probe && event->is_peak)
               ? NAN
               : tally->weight;
}

static void fill_values(const layout *l, const lp_group *group, lp_cell *cell)
{
    g_autofree double *values = g_new(double, l->profile->events->len);
    for (unsigned i = 0; i < l->profile->events->len; i++)
        values[i] = value_in(l->profile->events->pdata[i], group);
    double share = lp_profile_value(l->profile, l->first, values) / l->first_total;
    *cell++ = lp_number(100 * share);
    *cell++ = lp_number(share * l->seconds);
    for (unsigned i = 0; i < l->events->len; i++) {
        double value = lp_profile_value(l->profile, l->events->pdata[i], values);
        *cell++ = lp_number(value);
        if (has_samples(l->events->pdata[i]))
            *cell++ = lp_number(isnan(value) ? NAN : samples_behind(l, l->events->pdata[i], group));
    }
    for (size_t i = 0; lp_ratio_rules[i].column; i++)
        cell = put_interval(cell, ratio_in(l, i, group), lp_ratio_rules[i].factor);
    if (l->has_latency)
        *cell++ = lp_number(lp_mean_latency(l->profile, group->tallies));
    if (l->metrics->len)
        fill_metrics(l, group, values, cell);
}

static void fill_inclusive(const layout *l, const lp_group *group, lp_cell *cell)
{
    g_autofree double *values = g_new(double, l->profile->events->len);
    for (unsigned i = 0; i < l->profile->events->len; i++)
        values[i] = l->profile->has_stacks && l->grouping->stackless[i]
                        ? NAN
                        : value_in(l->profile->events->pdata[i], group);
    *cell++ = lp_number(100 * lp_profile_value(l->profile, l->first, values) / l->first_total);
    for (unsigned i = 0; i < l->events->len; i++)
        if (l->events->pdata[i])
            *cell++ = lp_number(lp_profile_value(l->profile, l->events->pdata[i], values));
    for (size_t i = 0; lp_ratio_rules[i].column; i++)
        cell = put_interval(cell, ratio_in(l, i, group), lp_ratio_rules[i].factor);
}

double lp_sampled_seconds(const lp_profile *profile, const lp_profile_event *first, double total)
{
    if (first && first->unit == LP_UNIT_NS)
        return total / 1e9;
    if (!first || first->unit != LP_UNIT_CYCLES || profile->is_imported)
        return NAN;
    double all_ns = profile->user_ns + profile->system_ns;
    double in_modes_ns = (first->modes & LP_MODE_USER ? profile->user_ns : 0) +
                         (first->modes & LP_MODE_KERNEL ? profile->system_ns : 0);
    /* Nothing says on which side of a delay the time in the other mode fell. */
    if (((const lp_part *)profile->parts->pdata[0])->run->delay_ns &&
        all_ns - in_modes_ns > 0.05 * profile->watched_ns)
        return NAN;
    return profile->watched_ns / 1e9 * (all_ns > 0 ? in_modes_ns / all_ns : 1) *
           fmin(total / first->total, 1);
}

double lp_memory_stall_share(const lp_profile *profile)
{
    const lp_profile_event *stalls = lp_profile_role(profile, "memory-stalls");
    const lp_profile_event *cycles = lp_profile_role(profile, "cycles");
    if (!lp_event_is_sound(stalls) || !lp_event_is_sound(cycles) ||
        stalls->modes != cycles->modes || !(cycles->total > 0))
        return NAN;

    return fmin(stalls->total / cycles->total, 1);
}

gboolean lp_is_term_of_share(const lp_profile *profile, const lp_profile_event *event)
{
    if (event == lp_profile_role(profile, "cycles"))
        return FALSE;

    for (unsigned i = 0; i < profile->metrics->len; i++) {
        const lp_profile_metric *metric = profile->metrics->pdata[i];
        if (metric->is_share && metric->formula && !isnan(lp_metric_overall(profile, metric)) &&
            g_ptr_array_find_with_equal_func((GPtrArray *)lp_formula_names(metric->formula),
                                             event->column, g_str_equal, NULL))
            return TRUE;
    }
    return FALSE;
}

gboolean lp_is_told_as_share(const lp_profile *profile, const lp_profile_event *event)
{
    if (event == lp_profile_first(profile))
        return FALSE;
    if (event == lp_profile_role(profile, "memory-stalls"))
        return !isnan(lp_memory_stall_share(profile));
    return lp_is_term_of_share(profile, event);
}

double lp_metric_overall(const lp_profile *profile, const lp_profile_metric *metric)
{
    const lp_profile_event *first = lp_profile_first(profile);
    g_autoptr(lp_sampled_metric) sampled = lp_sampled_metric_new(
        profile, metric,
        first ? lp_sampled_seconds(profile, first, first->total) / first->total : NAN);
    return lp_sampled_metric_overall(sampled);
}

lp_table *lp_tabulate(const lp_profile *profile, const GPtrArray *keys, const lp_grouping *grouping)
{
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    g_autofree double *totals = g_new(double, profile->events->len);
    for (unsigned i = 0; i < profile->events->len; i++)
        totals[i] = grouping->totals[i].weight;
    g_autoptr(GPtrArray) metrics =
        g_ptr_array_new_with_free_func((GDestroyNotify)lp_sampled_metric_free);
    layout l = {.profile = profile, .grouping = grouping, .events = events, .metrics = metrics};
    l.first = lp_profile_first(profile);
    l.first_total = lp_profile_value(profile, l.first, totals);
    l.seconds = lp_sampled_seconds(profile, l.first, l.first_total);

    lp_table *table = lp_table_new();
    l.notes = table->notes;
    for (unsigned i = 0; i < keys->len; i++)
        lp_table_add_column(table, lp_key_column(keys->pdata[i]));
    add_value_columns(table, &l);
    unsigned first_inclusive = table->columns->len;
    if (grouping->has_inclusive)
        add_inclusive_columns(table, &l);
    for (unsigned i = 0; i < grouping->groups->len; i++) {
        const lp_group *group = grouping->groups->pdata[i];
        lp_cell *row = lp_table_add_row(table);
        memcpy(row, group->cells, keys->len * sizeof(lp_cell));
        fill_values(&l, group, row + keys->len);
        if (group->inclusive)
            fill_inclusive(&l, group->inclusive, row + first_inclusive);
    }
    return table;
}

gboolean lp_column_is_reserved(const char *name)
{
    /* Also the keys and suffixes that other sources and commands use. */
    static const char *const words[] = {
        "percent", "seconds", "loop",      "latency",  "activity",   "n",           "min",
        "mean",    "max",     "imbalance", "max_rank", "max_thread", "max_process", NULL};
    static const char *const suffixes[] = {"_inclusive", "_samples", "_low",    "_high",
                                           "_est",       "_sim",     "_running"};
    gboolean reserved = g_strv_contains(words, name) || lp_key_find(name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        reserved |= g_str_has_suffix(name, suffixes[i]);
    for (const lp_ratio_rule *rule = lp_ratio_rules; rule->column; rule++)
        reserved |= g_str_equal(name, rule->column);
    return reserved;
}
