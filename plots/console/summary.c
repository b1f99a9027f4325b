#include "plots/console/summary.h"

#include "analysis/query/columns.h"
#include "analysis/query/notes.h"
#include "analysis/query/stand_ins.h"
#include "plots/base/footnotes.h"
#include "plots/base/label.h"
#include "plots/base/text.h"
#include "plots/console/fixes.h"
#include "plots/console/step_list.h"

enum { MOST_VALUES = 4, MOST_WITH_STAND_INS = 2 + LP_MISS_KINDS, GAP = 3, NAME_WIDTH = 24 };

/* For a function that has to stand for a line, beside one value or several. */
enum { WIDE_PLACE = 48, NARROW_PLACE = 32 };

typedef struct {
    const char *title, *column;
    enum { SHARE, RATIO, RATIO_WITH_ERROR, COUNT, AMOUNT } style;
    unsigned width;
    int decimals; /* of a RATIO */
    lp_unit unit; /* of an AMOUNT */
} value;

typedef struct {
    value values[MOST_WITH_STAND_INS];
    unsigned count;
    const char *banner; /* over the last titles */
} layout;

static void add_value(layout *l, value v)
{
    v.width = MAX(v.width, lp_text_width(v.title));
    unsigned used = v.width;
    for (unsigned i = 0; i < l->count; i++)
        used += l->values[i].width + GAP;
    if (l->count == 0 || (l->count < MOST_VALUES && used < LP_SCREEN_WIDTH / 2))
        l->values[l->count++] = v;
}

static void add_metric(layout *l, const lp_profile_metric *metric, double overall)
{
    /* A hot row may well have a hundred times the run's figure. */
    g_autofree char *widest =
        g_strdup_printf("%.*f", metric->decimals, metric->is_share ? 1 : 100 * overall);

    add_value(l, (value){metric->column, metric->column, RATIO, strlen(widest), metric->decimals,
                         LP_UNIT_NONE});
}

typedef struct {
    const lp_profile_metric *metric;
    double overall;
} share;

static int largest_first(const void *left, const void *right)
{
    const share *a = left, *b = right;
    return (a->overall < b->overall) - (a->overall > b->overall);
}

/* There is room for only a few, so of a set of shares the largest come first. */
static void add_metrics(layout *l, const lp_profile *profile)
{
    g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(share));

    for (unsigned i = 0; i < profile->metrics->len; i++) {
        const lp_profile_metric *metric = profile->metrics->pdata[i];
        share found = {metric, lp_metric_overall(profile, metric)};
        if (isnan(found.overall) || metric->stands_for)
            continue;

        if (metric->is_share)
            g_array_append_val(shares, found);
        else
            add_metric(l, metric, found.overall);
    }

    g_array_sort(shares, largest_first);
    for (unsigned i = 0; i < shares->len; i++) {
        unsigned before = l->count;
        add_metric(l, g_array_index(shares, share, i).metric,
                   g_array_index(shares, share, i).overall);
        if (l->count == before)
            break;
    }
}

static void add_loop_rates(layout *l, const lp_profile *profile)
{
    for (unsigned i = 0; i < profile->from_loops->len; i++) {
        const char *column = profile->from_loops->pdata[i];
        add_value(l, (value){column, column, RATIO, 0, 2, LP_UNIT_NONE});
    }
}

static void add_stand_ins(layout *l, const lp_profile *profile)
{
    if (lp_ipc_stand_in(profile))
        add_value(l, (value){"IPC (est.)", lp_ipc_column(profile), RATIO_WITH_ERROR, 10, 2,
                             LP_UNIT_NONE});
    else if (!isnan(lp_ratio_overall(profile, lp_ratio_rules)))
        add_value(l, (value){"IPC", "ipc", RATIO_WITH_ERROR, 10, 2, LP_UNIT_NONE});

    for (const lp_miss_kind *kind = lp_miss_kinds; kind < lp_miss_kinds + LP_MISS_KINDS; kind++) {
        const lp_profile_metric *rate = lp_stand_in_metric(profile, kind->rate_role);
        if (!rate)
            continue;

        l->values[l->count++] =
            (value){kind->label, rate->column, RATIO, MAX(strlen(kind->label), 5), 1, LP_UNIT_NONE};
        g_autofree char *banner =
            g_strdup_printf("─── %sMPKI ───", lp_provenance_prefix(rate->provenance));
        l->banner = lp_text(banner).text;
    }
}

/* The first event's share, the metrics that were asked for, the ratios that there are, and then the
 * events that those leave out. */
static layout lay_out(const lp_profile *profile)
{
    const lp_profile_event *first = lp_profile_first(profile);
    layout l = {0};
    add_value(&l, (value){first->column, "percent", SHARE, 6, 1, LP_UNIT_NONE});
    add_loop_rates(&l, profile);
    if (lp_has_stand_ins(profile) && profile->from_loops->len == 0) {
        add_stand_ins(&l, profile);
        return l;
    }
    add_metrics(&l, profile);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_ptr_array_add(shown, (void *)first);
    for (const lp_ratio_rule *rule = lp_ratio_rules; rule->column; rule++) {
        if (isnan(lp_ratio_overall(profile, rule)))
            continue;
        add_value(&l,
                  rule == lp_ratio_rules
                      ? (value){rule->label, rule->column, RATIO_WITH_ERROR, 10, 2, LP_UNIT_NONE}
                      : (value){rule->label, rule->column, RATIO, 0, 1, LP_UNIT_NONE});
        g_ptr_array_add(shown, (void *)lp_profile_role(profile, rule->above));
        g_ptr_array_add(shown, (void *)lp_profile_role(profile, rule->below));
    }
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        g_autofree char *widest = lp_count_text(event->total);
        gboolean is_told =
            g_ptr_array_find(shown, event, NULL) || lp_is_told_as_share(profile, event);
        if (!event->missing && event->source != LP_EXACT && !is_told)
            add_value(
                &l, (value){event->column, event->column, COUNT, strlen(widest), 0, LP_UNIT_NONE});
    }
    return l;
}

static char *value_text(const value *v, const lp_table *table, unsigned row)
{
    double number = lp_table_get(table, row, v->column).number;
    if (isnan(number) || v->style == COUNT)
        return lp_count_text(number);
    if (v->style == AMOUNT)
        return lp_amount_text(number, v->unit);
    if (v->style != RATIO_WITH_ERROR)
        return g_strdup_printf(v->style == SHARE ? "%.*f%%" : "%.*f", v->decimals, number);
    /* The interval is lopsided: show its longer side, rounded up. */
    g_autofree char *low = g_strconcat(v->column, "_low", NULL),
                    *high = g_strconcat(v->column, "_high", NULL);
    double error = fmax(lp_table_get(table, row, high).number - number,
                        number - lp_table_get(table, row, low).number);
    int decimals = lp_ratio_decimals(number);
    double scale = pow(10, decimals);
    return g_strdup_printf("%.*f ±%.*f", decimals, number, decimals, ceil(scale * error) / scale);
}

static void append_padded(GString *line, const char *text, unsigned width, gboolean right)
{
    int padding = MAX((int)width - (int)lp_text_width(text), 0);
    g_string_append_printf(line, "%*s%s%*s", right ? padding : 0, "", text,
                           (right ? 0 : padding) + GAP, "");
}

static void print_line(FILE *out, GString *line)
{
    g_autofree char *fitting = lp_shorten(g_strchomp(line->str), LP_SCREEN_WIDTH);
    fprintf(out, "%s\n", fitting);
    g_string_truncate(line, 0);
}

enum { TEXTS = 3 };

typedef struct {
    unsigned index;
    char *texts[TEXTS];
    double
        waiting_percent; /* if above 0, the row stands for all of an activity, and has no index */
} shown_row;

/* Frees the rows' texts. */
static void print_rows(FILE *out, const layout *l, const char *title, const lp_table *table,
                       shown_row *rows, unsigned count)
{
    g_autoptr(GString) line = g_string_new(NULL);
    unsigned widths[TEXTS] = {0};
    for (unsigned row = 0; row < count; row++)
        for (unsigned i = 0; i < TEXTS; i++)
            widths[i] = MAX(widths[i], lp_text_width(rows[row].texts[i]));
    for (unsigned i = 0; i < l->count; i++)
        append_padded(line, l->values[i].title, l->values[i].width, TRUE);
    if (count) {
        const char *banner = l->banner ? l->banner : "";
        int indent =
            l->banner ? (int)lp_text_width(line->str) - GAP - (int)lp_text_width(banner) : 0;
        fprintf(out, "%s%*s%s\n", l->banner ? "\n" : "", MAX(indent, 0), "", banner);
        print_line(out, g_string_append(line, title));
    }
    for (unsigned row = 0; row < count; row++) {
        for (unsigned i = 0; i < l->count; i++) {
            double waiting = rows[row].waiting_percent;
            g_autofree char *text = waiting == 0 ? value_text(&l->values[i], table, rows[row].index)
                                    : i == 0     ? g_strdup_printf("%.1f%%", waiting)
                                                 : g_strdup("");
            append_padded(line, text, l->values[i].width, TRUE);
        }
        for (unsigned i = 0; i < TEXTS; i++) {
            append_padded(line, rows[row].texts[i], widths[i], FALSE);
            g_free(rows[row].texts[i]);
        }
        print_line(out, line);
    }
}

static char *short_base_name(const char *path)
{
    g_autofree char *base = path ? g_path_get_basename(path) : NULL;
    return lp_shorten_middle(base ? base : "", NAME_WIDTH);
}

static char *short_function(const lp_table *table, unsigned row, unsigned room)
{
    const char *function = lp_table_get(table, row, "function").text;
    return lp_shorten_function(function ? function : "", room);
}

static double percent_in(const lp_table *table, unsigned row)
{
    return lp_table_get(table, row, "percent").number;
}

static shown_row function_row(const lp_table *table, unsigned row, unsigned room)
{
    const char *file = lp_table_get(table, row, "file").text;
    return (shown_row){row,
                       {short_function(table, row, room),
                        short_base_name(file ? file : lp_table_get(table, row, "module").text),
                        g_strdup("")},
                       0};
}

/* The functions of a library that waits are one row, without the ratios of their spinning. */
static void print_functions(FILE *out, const layout *l, const lp_table *table)
{
    unsigned room = LP_SCREEN_WIDTH - NAME_WIDTH - GAP, count = 0;
    for (unsigned i = 0; i < l->count; i++)
        room -= MIN(l->values[i].width + GAP, room - NAME_WIDTH);
    double waiting[LP_ACTIVITIES] = {0};
    for (unsigned row = 0; row < table->rows->len; row++)
        if (lp_activities[lp_row_activity(table, row)].label)
            waiting[lp_row_activity(table, row)] += fmax(percent_in(table, row), 0);
    shown_row rows[LP_SUMMARY_ROWS];
    for (unsigned row = 0; count < LP_SUMMARY_ROWS; count++) {
        while (row < table->rows->len && lp_activities[lp_row_activity(table, row)].label)
            row++;
        lp_activity most = 0;
        for (lp_activity activity = 0; activity < LP_ACTIVITIES; activity++)
            most = waiting[activity] > waiting[most] ? activity : most;
        double percent = row < table->rows->len ? fmax(percent_in(table, row), 0) : 0;
        if (waiting[most] > percent) {
            rows[count] = (shown_row){
                0, {g_strdup(lp_activities[most].row), g_strdup(""), g_strdup("")}, waiting[most]};
            waiting[most] = 0;
        } else if (percent >= LP_LEAST_ROW_PERCENT) {
            rows[count] = function_row(table, row++, room);
        } else {
            break;
        }
    }
    print_rows(out, l, "function", table, rows, count);
}

static void print_lines(FILE *out, const layout *l, const lp_summary *summary)
{
    shown_row rows[LP_SUMMARY_ROWS];
    for (unsigned i = 0; i < summary->hot_line_count; i++) {
        unsigned row = summary->hot_lines[i];
        g_autofree char *file = short_base_name(lp_table_get(summary->lines, row, "file").text);
        rows[i] = (shown_row){
            row,
            {g_strdup_printf("%s:%.0f", file, lp_table_get(summary->lines, row, "line").number),
             short_function(summary->lines, row, NAME_WIDTH),
             g_strdup(summary->hot_sources[i] ? summary->hot_sources[i] : "")},
            0};
    }
    print_rows(out, l, "line", summary->lines, rows, summary->hot_line_count);
}

static shown_row topic_row(const lp_table *table, unsigned row, unsigned room)
{
    const char *path = lp_table_get(table, row, "path").text,
               *data = lp_table_get(table, row, "data").text;
    const char *script = lp_table_get(table, row, "script_function").text;
    const char *script_file = lp_table_get(table, row, "script_file").text;
    if (path || script)
        return (shown_row){row,
                           {path && lp_text_width(path) > 2 * NAME_WIDTH
                                ? lp_shorten_path(path, 2 * NAME_WIDTH)
                                : lp_shorten(path ? path : script, 2 * NAME_WIDTH),
                            script_file ? short_base_name(script_file) : g_strdup(""),
                            g_strdup("")},
                           0};

    const char *function = lp_table_get(table, row, "function").text;
    const char *file = lp_table_get(table, row, "file").text;
    g_autofree char *base = short_base_name(file ? file : lp_table_get(table, row, "module").text);
    double line = lp_table_get(table, row, "line").number;

    shown_row shown = {.index = row, .texts[2] = g_strdup(data ? data : "")};
    if (isnan(line)) {
        shown.texts[0] = lp_shorten_function(function ? function : "", room);
        shown.texts[1] = g_steal_pointer(&base);
    } else {
        shown.texts[0] = g_strdup_printf("%s:%.0f", base, line);
        shown.texts[1] = lp_shorten_function(function ? function : "", NAME_WIDTH);
    }
    return shown;
}

/* The call tells more than the function around it, and there is no room for both. */
static shown_row mpi_row(const lp_table *table, unsigned row)
{
    shown_row shown = topic_row(table, row, NARROW_PLACE);

    g_free(shown.texts[1]);
    shown.texts[1] = lp_shorten(lp_table_get(table, row, "mpi_call").text, NAME_WIDTH);
    return shown;
}

static void print_topic(FILE *out, const lp_profile *profile, const lp_topic *topic)
{
    enum { AMOUNT_WIDTH = 9, TOPIC_ROWS = 3 };
    layout l = {0};
    for (; l.count < LP_MOST_TOPIC_VALUES && topic->kind->values[l.count].column; l.count++) {
        const char *column = topic->kind->values[l.count].column,
                   *label = topic->kind->values[l.count].label;
        const lp_profile_event *event = lp_profile_column(profile, column);
        l.values[l.count] = (value){label,
                                    column,
                                    event ? AMOUNT : SHARE,
                                    MAX(strlen(label), AMOUNT_WIDTH),
                                    1,
                                    event ? event->unit : LP_UNIT_NONE};
    }
    shown_row rows[LP_SUMMARY_ROWS];
    unsigned count = MIN(topic->table->rows->len, l.count > 1 ? TOPIC_ROWS : LP_SUMMARY_ROWS);
    unsigned room = l.count > 1 ? NARROW_PLACE : WIDE_PLACE;
    gboolean is_of_mpi = lp_table_find(topic->table, "mpi_call") >= 0;
    for (unsigned i = 0; i < count; i++)
        rows[i] = is_of_mpi ? mpi_row(topic->table, i) : topic_row(topic->table, i, room);
    g_autofree char *title =
        g_strdelimit(g_strndup(topic->kind->by, strcspn(topic->kind->by, ",")), "_", ' ');
    print_rows(out, &l, title, topic->table, rows, count);
}

static void print_phrases(FILE *out, const GPtrArray *phrases)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned i = 0; i < phrases->len; i++) {
        if (line->len &&
            lp_text_width(line->str) + lp_text_width(phrases->pdata[i]) > LP_SCREEN_WIDTH)
            print_line(out, line);
        append_padded(line, phrases->pdata[i], 0, FALSE);
    }
    if (line->len)
        print_line(out, line);
}

static void print_heading(FILE *out, const lp_summary *summary)
{
    int room = LP_SCREEN_WIDTH;
    for (unsigned i = 0; i < summary->facts->len; i++)
        room -= (int)lp_text_width(summary->facts->pdata[i]) + GAP;
    /* The program's folder goes before its name and arguments do. */
    const char *whole = summary->command, *slash = memrchr(whole, '/', strcspn(whole, " '"));
    gboolean fits = (int)lp_text_width(whole) <= room;
    g_autofree char *command =
        lp_shorten(slash && !fits ? slash + 1 : whole, MAX(room, NAME_WIDTH));
    g_autoptr(GPtrArray) phrases = g_ptr_array_new();
    g_ptr_array_add(phrases, command);
    for (unsigned i = 0; i < summary->facts->len; i++)
        g_ptr_array_add(phrases, summary->facts->pdata[i]);
    print_phrases(out, phrases);
    print_phrases(out, summary->totals);
    if (summary->on_efficiency)
        lp_print_wrapped(out, summary->on_efficiency);
    if (summary->on_time)
        lp_print_wrapped(out, summary->on_time);
}

static void print_warnings(FILE *out, const lp_summary *summary)
{
    if (summary->warnings->len > 0)
        fputc('\n', out);
    for (unsigned i = 0; i < summary->warnings->len; i++) {
        g_autofree char *text = g_strconcat("Warning: ", summary->warnings->pdata[i], NULL);
        g_autofree char *lines = lp_wrap_prose(text, LP_SCREEN_WIDTH);
        fputs(lines, out);
    }
}

static void print_notes(FILE *out, const lp_summary *summary, gboolean is_full)
{
    const lp_notes *all = lp_summary_notes(summary);
    g_autoptr(lp_notes) notes = lp_notes_new();
    for (unsigned i = 0; i < lp_notes_count(all); i++)
        if (lp_notes_at(all, i) != summary->alert)
            lp_note_copy(notes, lp_notes_at(all, i), NULL);
    if (summary->without_loops)
        lp_note_add(notes, LP_ON_NAMES, LP_REMARK, "%s", summary->without_loops);

    lp_footnote_options options = {LP_SCREEN_WIDTH, is_full, .command = "report"};
    lp_footnotes_print(notes, options, out);
}

void lp_summary_print(const lp_summary *summary, gboolean is_full, FILE *out)
{
    if (summary->alert) {
        lp_print_wrapped(out, summary->alert->sentence);
        fputc('\n', out);
    }
    print_heading(out, summary);
    if (summary->steps)
        lp_step_list_print(summary->steps, out);
    print_warnings(out, summary);
    lp_fixes_print(summary->findings, out);
    if (lp_profile_first(summary->profile)) {
        layout l = lay_out(summary->profile);
        gboolean skids = lp_notes_find(summary->lines->notes, LP_ON_SKID) != NULL;
        if (!skids)
            print_lines(out, &l, summary);
        print_functions(out, &l, summary->functions);
        if (skids)
            print_lines(out, &l, summary);
        for (unsigned i = 0; i < summary->topics->len; i++)
            print_topic(out, summary->profile, &g_array_index(summary->topics, lp_topic, i));
    }
    print_notes(out, summary, is_full);
}
