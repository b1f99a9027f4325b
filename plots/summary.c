#include "plots/summary.h"

#include "analysis/columns.h"
#include "analysis/notes.h"
#include "plots/text.h"

enum { MOST_VALUES = 4, GAP = 3, NAME_WIDTH = 24 };

typedef struct {
    const char *title, *column;
    enum { SHARE, RATIO, RATIO_WITH_ERROR, COUNT } style;
    unsigned width;
    int decimals; /* of a RATIO */
} value;

typedef struct {
    value values[MOST_VALUES];
    unsigned count;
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

static void add_metrics(layout *l, const lp_profile *profile)
{
    for (unsigned i = 0; i < profile->metrics->len; i++) {
        const lp_profile_metric *metric = profile->metrics->pdata[i];
        double overall = lp_metric_overall(profile, metric);
        /* A hot row may well have a hundred times the run's figure. */
        g_autofree char *widest = g_strdup_printf("%.*f", metric->decimals, 100 * overall);
        if (!isnan(overall))
            add_value(l, (value){metric->column, metric->column, RATIO, strlen(widest),
                                 metric->decimals});
    }
}

/* The first event's share, the metrics that were asked for, the ratios that there are, and then the
 * events that those leave out. */
static layout lay_out(const lp_profile *profile)
{
    const lp_profile_event *first = lp_profile_first(profile);
    layout l = {0};
    add_value(&l, (value){first->column, "percent", SHARE, 6, 1});
    add_metrics(&l, profile);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_ptr_array_add(shown, (void *)first);
    for (const lp_ratio_rule *rule = lp_ratio_rules; rule->column; rule++) {
        if (isnan(lp_ratio_overall(profile, rule)))
            continue;
        add_value(&l, rule == lp_ratio_rules
                          ? (value){rule->label, rule->column, RATIO_WITH_ERROR, 10, 2}
                          : (value){rule->label, rule->column, RATIO, 0, 1});
        g_ptr_array_add(shown, (void *)lp_profile_role(profile, rule->above));
        g_ptr_array_add(shown, (void *)lp_profile_role(profile, rule->below));
    }
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        g_autofree char *widest = lp_count_text(event->total);
        if (!event->missing && event->source != LP_EXACT && !g_ptr_array_find(shown, event, NULL))
            add_value(&l, (value){event->column, event->column, COUNT, strlen(widest), 0});
    }
    return l;
}

static char *value_text(const value *v, const lp_table *table, unsigned row)
{
    double number = lp_table_get(table, row, v->column).number;
    if (isnan(number) || v->style == COUNT)
        return lp_count_text(number);
    if (v->style != RATIO_WITH_ERROR)
        return g_strdup_printf(v->style == SHARE ? "%.*f%%" : "%.*f", v->decimals, number);
    /* The interval is lopsided: show its longer side, rounded up. */
    double error = fmax(lp_table_get(table, row, "ipc_high").number - number,
                        number - lp_table_get(table, row, "ipc_low").number);
    return g_strdup_printf("%.2f ±%.2f", number, ceil(100 * error) / 100);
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
        fputc('\n', out);
        print_line(out, g_string_append(line, title));
    }
    for (unsigned row = 0; row < count; row++) {
        for (unsigned i = 0; i < l->count; i++) {
            g_autofree char *text = value_text(&l->values[i], table, rows[row].index);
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
    g_autofree char *base = g_path_get_basename(path);
    return lp_shorten(base, NAME_WIDTH);
}

static void print_functions(FILE *out, const layout *l, const lp_table *table)
{
    unsigned room = LP_SCREEN_WIDTH - NAME_WIDTH / 2 - GAP, count = 0;
    for (unsigned i = 0; i < l->count; i++)
        room -= MIN(l->values[i].width + GAP, room - NAME_WIDTH);
    shown_row rows[LP_SUMMARY_ROWS];
    for (; count < MIN(table->rows->len, LP_SUMMARY_ROWS); count++) {
        if (!(lp_table_get(table, count, "percent").number > 0))
            break;
        const char *file = lp_table_get(table, count, "file").text;
        rows[count] =
            (shown_row){count,
                        {lp_shorten(lp_table_get(table, count, "function").text, room),
                         short_base_name(file ? file : lp_table_get(table, count, "module").text),
                         g_strdup("")}};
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
             lp_shorten(lp_table_get(summary->lines, row, "function").text, NAME_WIDTH),
             g_strdup(summary->hot_sources[i] ? summary->hot_sources[i] : "")}};
    }
    print_rows(out, l, "line", summary->lines, rows, summary->hot_line_count);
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
    g_autofree char *command = lp_shorten(summary->command, MAX(room, NAME_WIDTH));
    g_autoptr(GPtrArray) phrases = g_ptr_array_new();
    g_ptr_array_add(phrases, command);
    for (unsigned i = 0; i < summary->facts->len; i++)
        g_ptr_array_add(phrases, summary->facts->pdata[i]);
    print_phrases(out, phrases);
    print_phrases(out, summary->totals);
}

void lp_summary_print(const lp_summary *summary, FILE *out)
{
    print_heading(out, summary);
    if (lp_profile_first(summary->profile)) {
        layout l = lay_out(summary->profile);
        gboolean skids = lp_profile_skids(summary->profile);
        if (!skids)
            print_lines(out, &l, summary);
        print_functions(out, &l, summary->functions);
        if (skids)
            print_lines(out, &l, summary);
    }
    fputc('\n', out);
    const GPtrArray *notes = (summary->hot_line_count ? summary->lines : summary->functions)->notes;
    for (unsigned i = 0; i < notes->len; i++)
        lp_print_wrapped(out, notes->pdata[i]);
}
