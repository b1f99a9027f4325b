#include "analysis/query/counts.h"

#include "analysis/base/statistics.h"
#include "analysis/model/time_range.h"
#include "analysis/query/columns.h"

/* One column of values, before repeats are averaged. */
typedef struct {
    enum { SECONDS, PERCENT, VALUE, RUNNING, RATIO, METRIC } kind;
    const void *of;          /* its event, rule or metric */
    gboolean has_interval;   /* two columns follow it */
    gboolean zero_if_absent; /* a repeat without this row counted nothing there */
    gboolean is_asked;       /* a terminal shows it even if it is empty */
} figure;

typedef struct {
    const lp_question *question;
    const lp_profile *profile; /* the question's */
    const lp_grouping *grouping;
    lp_table *table;
    unsigned width; /* of the keys */
    int time_key, region_key;
    GArray *figures;
    lp_records *spans; /* LP_SPAN by repeat and time, with the passes averaged */
    GHashTable *rows;  /* key cells -> lp_moments per figure */
    double first_total;
} counts;

static void add_figure(counts *c, figure f, lp_column column)
{
    gboolean repeated = c->profile->repeats > 1;
    f.has_interval = f.kind == RATIO || (repeated && f.kind != RUNNING && f.kind != PERCENT);
    g_array_append_val(c->figures, f);

    column.detail = !f.is_asked;
    lp_table_add_column(c->table, column);
    if (f.has_interval) {
        lp_table_add_column(c->table, lp_low_column(column));
        lp_table_add_column(c->table, lp_high_column(column));
    }
}

static void add_event(counts *c, const char *name, gboolean is_default)
{
    const lp_profile_event *event = lp_profile_column(c->profile, name);
    gboolean is_exact = event && event->source == LP_EXACT;
    lp_column column = lp_event_column(name, event);
    if (is_exact && !event->formula && c->profile->repeats > 1) {
        column.type = LP_REAL;
        column.decimals = 1;
    }

    /* A row has no room for the many counts behind a set of shares. */
    column.quiet = c->width && event && lp_is_term_of_share(c->profile, event);

    gboolean is_asked = event && (!event->missing || !is_default);
    add_figure(c,
               (figure){.kind = VALUE, .of = event, .zero_if_absent = TRUE, .is_asked = is_asked},
               column);
    if (is_exact)
        return;

    lp_column running = lp_running_column(column);
    running.quiet = !event || column.quiet || !lp_profile_multiplexed(event);
    add_figure(c, (figure){.kind = RUNNING, .of = event}, running);
}

static void add_figures(counts *c)
{
    const lp_profile *profile = c->profile;
    lp_column seconds = {"seconds",
                         LP_REAL,
                         3,
                         LP_UNIT_SECONDS,
                         LP_ROLE_DURATION,
                         LP_BY_COUNTING,
                         .quiet = c->width && c->time_key < 0 && c->region_key < 0};
    lp_column share = {"percent",      LP_REAL,           1, LP_UNIT_PERCENT, LP_ROLE_SHARE,
                       LP_BY_COUNTING, .quiet = !c->width};
    add_figure(c, (figure){.kind = SECONDS}, seconds);
    add_figure(c, (figure){.kind = PERCENT, .zero_if_absent = TRUE}, share);

    g_autoptr(GPtrArray) columns = lp_event_columns(profile);
    for (unsigned i = 0; i < columns->len; i++)
        add_event(c, columns->pdata[i], i < LP_DEFAULT_COLUMNS);

    for (const lp_ratio_rule *rule = lp_ratio_rules; rule->column; rule++)
        add_figure(c, (figure){.kind = RATIO, .of = rule},
                   (lp_column){rule->column, LP_REAL, 3, .role = LP_ROLE_RATIO,
                               .provenance = LP_BY_COUNTING});
    for (unsigned i = 0; i < profile->metrics->len; i++) {
        const lp_profile_metric *metric = profile->metrics->pdata[i];
        add_figure(c, (figure){.kind = METRIC, .of = metric, .is_asked = TRUE},
                   lp_metric_column(metric));
    }
}

/* A pass is one run of the program; ranks run side by side, so the slowest gives the time. */
static void add_spans(counts *c, const lp_part *part)
{
    g_autoptr(lp_records) sums = lp_records_new();
    const GPtrArray *spans = lp_records_all(part->records, LP_SPAN);
    uint64_t first_pass = G_MAXUINT64, last_pass = 0;
    for (unsigned i = 0; i < spans->len; i++) {
        const lp_span_record *span = spans->pdata[i];
        double start_ns = (double)lp_slot_start_ns(part, span->time_us, 0);
        if (c->question->has_window &&
            (start_ns < c->question->from_ns || start_ns >= c->question->to_ns))
            continue;
        lp_span_record sum = {.repeat = span->repeat};
        if (c->time_key >= 0)
            sum.time_us = lp_slot_start_ns(part, span->time_us, c->grouping->interval_ns) / 1000;
        const lp_span_record *before = lp_records_find(sums, LP_SPAN, &sum);
        sum.length_ns = span->length_ns + (before ? before->length_ns : 0);
        lp_records_put(sums, LP_SPAN, &sum);
        first_pass = MIN(first_pass, span->pass);
        last_pass = MAX(last_pass, span->pass);
    }
    for (unsigned i = 0; i < lp_records_all(sums, LP_SPAN)->len; i++) {
        lp_span_record sum = *(const lp_span_record *)lp_records_all(sums, LP_SPAN)->pdata[i];
        const lp_span_record *other = lp_records_find(c->spans, LP_SPAN, &sum);
        sum.length_ns =
            MAX(sum.length_ns / MAX(last_pass - first_pass + 1, 1), other ? other->length_ns : 0);
        lp_records_put(c->spans, LP_SPAN, &sum);
    }
}

static double seconds_of(const counts *c, const lp_group *group, const double *values)
{
    if (c->region_key >= 0)
        return lp_profile_value(c->profile, lp_profile_column(c->profile, "region_ns"), values) /
               1e9;
    lp_span_record key = {.repeat = lp_whole(group->cells[c->width].number)};
    if (c->time_key >= 0)
        key.time_us = lp_whole(round(group->cells[c->time_key].number * 1e6));
    const lp_span_record *span = lp_records_find(c->spans, LP_SPAN, &key);
    return span ? (double)span->length_ns / 1e9 : NAN;
}

static double running_share(const lp_tally *tally)
{
    return tally->running_ns > LP_WHOLE_SHARE * tally->task_ns ? 1
                                                               : tally->running_ns / tally->task_ns;
}

static double scaled(const lp_profile_event *event, const lp_tally *tally)
{
    if (event->source != LP_COUNTED || !(tally->task_ns > 0))
        return event->is_peak ? tally->peak : tally->weight;
    /* Readings of a running program are not simultaneous; that alone is no multiplexing. */
    return lp_profile_multiplexed(event) ? rint(tally->weight / running_share(tally))
                                         : tally->weight;
}

static double ratio_of(const lp_profile *profile, const lp_ratio_rule *rule, const double *values)
{
    const lp_profile_event *both[2];
    if (!lp_ratio_operands(profile, rule, both))
        return NAN;
    lp_profile_prefer_group(profile, both, 2);
    return rule->factor * values[both[0]->index] / values[both[1]->index];
}

static double metric_of(const counts *c, const lp_profile_metric *metric, const lp_group *group,
                        const double *values)
{
    double seconds = seconds_of(c, group, values);

    return lp_metric_within_bounds(
        metric, lp_profile_evaluate(c->profile, metric->formula, values, seconds));
}

static double figure_of(const counts *c, const figure *f, const lp_group *group,
                        const double *values)
{
    const lp_profile_event *event = f->of;
    switch (f->kind) {
    case SECONDS:
        return seconds_of(c, group, values);
    case PERCENT:
        if (c->region_key >= 0) /* nested regions overlap */
            return NAN;
        return 100 * lp_profile_value(c->profile, lp_profile_first(c->profile), values) /
               c->first_total;
    case VALUE:
        return lp_profile_value(c->profile, event, values);
    case RUNNING:
        if (!event || event->missing || event->formula)
            return NAN;
        return lp_profile_multiplexed(event) ? running_share(&group->tallies[event->index]) : 1;
    case RATIO:
        return ratio_of(c->profile, f->of, values);
    default:
        return metric_of(c, f->of, group, values);
    }
}

double lp_counted_value(const lp_profile_event *event, const lp_tally *tally, gboolean by_region)
{
    /* PAPI can fail in one thread, and a region can be absent from one pass. */
    if (by_region && event->source == LP_COUNTED && !(tally->running_ns > 0))
        return NAN;
    return lp_number(scaled(event, tally)).number;
}

static double *values_of(const counts *c, const lp_group *group)
{
    double *values = g_new(double, c->profile->events->len);
    for (unsigned i = 0; i < c->profile->events->len; i++)
        values[i] = group->unseen[i] ? NAN
                                     : lp_counted_value(c->profile->events->pdata[i],
                                                        &group->tallies[i], c->region_key >= 0);
    return values;
}

/* A run that was cut short would drag the mean down. */
static gboolean is_whole(const counts *c, const lp_group *group)
{
    return group->cells[c->width].number < c->profile->repeats;
}

static void add_group(counts *c, const lp_group *group)
{
    g_autoptr(GBytes) key = g_bytes_new(group->cells, c->width * sizeof(lp_cell));
    lp_moments *moments = g_hash_table_lookup(c->rows, key);
    if (!moments)
        g_hash_table_insert(c->rows, g_bytes_ref(key),
                            moments = g_new0(lp_moments, c->figures->len));
    g_autofree double *values = values_of(c, group);
    for (unsigned i = 0; i < c->figures->len; i++) {
        const figure *f = &g_array_index(c->figures, figure, i);
        double value = figure_of(c, f, group, values);
        if (isfinite(value) || f->zero_if_absent)
            lp_moments_add(&moments[i], value);
    }
}

/* An end of an interval. Only a metric can be negative. */
static double within_bounds(const figure *f, double value)
{
    if (f->kind == METRIC)
        return lp_metric_within_bounds(f->of, value);
    return value < 0 ? 0 : value;
}

static void add_row(void *key, void *all_moments, void *data)
{
    const counts *c = data;
    lp_cell *cell = lp_table_add_row(c->table);
    if (c->width)
        cell = mempcpy(cell, g_bytes_get_data(key, NULL), c->width * sizeof(lp_cell));
    for (unsigned i = 0; i < c->figures->len; i++) {
        const figure *f = &g_array_index(c->figures, figure, i);
        lp_moments *moments = (lp_moments *)all_moments + i;
        while (f->zero_if_absent && moments->n < c->profile->repeats)
            lp_moments_add(moments, 0);
        *cell++ = lp_number(moments->n ? moments->mean : NAN);
        if (!f->has_interval)
            continue;
        *cell++ = lp_number(within_bounds(f, moments->mean - lp_moments_margin(moments)));
        *cell++ = lp_number(within_bounds(f, moments->mean + lp_moments_margin(moments)));
    }
}

static int position_of(const lp_table *table, const char *key)
{
    int column = lp_table_find(table, key);
    return column >= 0 && lp_column_is_key(lp_table_column(table, column)) ? column : -1;
}

lp_table *lp_tabulate_counts(const lp_question *question, const GPtrArray *keys,
                             const lp_grouping *grouping)
{
    const lp_profile *profile = question->profile;
    g_autoptr(GArray) figures = g_array_new(FALSE, FALSE, sizeof(figure));
    g_autoptr(lp_records) spans = lp_records_new();
    g_autoptr(GHashTable) rows =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    counts c = {.question = question,
                .profile = profile,
                .grouping = grouping,
                .table = lp_table_new(),
                .width = keys->len - 1,
                .figures = figures,
                .spans = spans,
                .rows = rows};
    for (unsigned i = 0; i < c.width; i++)
        lp_table_add_column(c.table, lp_key_column(keys->pdata[i]));
    c.table->is_list = c.width == 0;
    c.time_key = position_of(c.table, "time");
    c.region_key = position_of(c.table, "region");
    add_figures(&c);
    for (unsigned i = 0; i < profile->parts->len; i++)
        add_spans(&c, profile->parts->pdata[i]);
    for (unsigned i = 0; i < grouping->groups->len; i++) {
        g_autofree double *values = values_of(&c, grouping->groups->pdata[i]);
        double first = lp_profile_value(profile, lp_profile_first(profile), values);
        if (is_whole(&c, grouping->groups->pdata[i]) && !isnan(first))
            c.first_total += first / profile->repeats;
    }
    for (unsigned i = 0; i < grouping->groups->len; i++)
        if (is_whole(&c, grouping->groups->pdata[i]))
            add_group(&c, grouping->groups->pdata[i]);
    g_hash_table_foreach(rows, add_row, &c);
    return c.table;
}
