#include "plots/console/diff_text.h"

#include "analysis/diff/causes.h"
#include "analysis/diff/tabulate.h"
#include "plots/base/footnotes.h"
#include "plots/base/label.h"
#include "plots/base/text.h"
#include "plots/tables/markdown.h"

enum { MOST_OTHER_ROWS = 5, MOST_CAUSES = 8, WHERE_WIDTH = 56, SHORT_NAME_WIDTH = 30 };

/* Of the leading event's total; smaller rows that are within noise only fill the screen. */
#define LEAST_SHOWN_SHARE 0.005

static lp_table *new_section(const char *subject)
{
    static const char *const figures[] = {"base", "new", "change", "95% interval"};
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        lp_table_add_column(table, (lp_column){.name = figures[i], .type = LP_REAL});
    lp_table_add_column(table, (lp_column){.name = "verdict", .type = LP_TEXT});
    lp_table_add_column(
        table, (lp_column){
                   .name = subject, .type = LP_TEXT, .role = LP_ROLE_KEY, .wording = LP_CODE_NAME});
    return table;
}

static void add_line(lp_table *table, const lp_diff_measure *measure, const lp_change *change,
                     const char *subject)
{
    char *texts[] = {lp_measure_text(measure, change->contrast.base),
                     lp_measure_text(measure, change->contrast.new),
                     lp_percent_text(change->percent),
                     lp_interval_text(change),
                     g_strdup(lp_verdict_names[change->verdict]),
                     g_strdup(subject)};
    lp_cell *cells = lp_table_add_row(table);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        cells[i] = lp_text(texts[i]);
        g_free(texts[i]);
    }
}

static gboolean is_shown(const lp_diff *diff, const lp_diff_row *row, unsigned index)
{
    const lp_change *own = &row->changes[index], *all = &diff->total->changes[index];
    return own->verdict > LP_WITHIN_NOISE ||
           (index == 0 && own->contrast.base + own->contrast.new > 0 &&
            !(own->contrast.base + own->contrast.new <=
              LEAST_SHOWN_SHARE *(all->contrast.base + all->contrast.new)));
}

static char *subject_of(const char *name, const char *place, const lp_format *format)
{
    const char *gap = *place ? "  " : "";
    if (format->is_full)
        return g_strconcat(name, gap, place, NULL);

    g_autofree char *short_place = lp_shorten_middle(place, WHERE_WIDTH / 2);
    unsigned room = WHERE_WIDTH - strlen(gap) - lp_text_width(short_place);
    g_autofree char *short_name =
        *name == '/' ? lp_shorten_path(name, room) : lp_shorten_function(name, room);
    return g_strconcat(short_name, gap, short_place, NULL);
}

/* The others have the order of the leading measures. */
static lp_table *section_of(const lp_diff *diff, unsigned index, unsigned top,
                            const lp_format *format)
{
    lp_table *table = new_section("where");
    for (unsigned i = 0; i < diff->rows->len && table->rows->len < top; i++) {
        const lp_diff_row *row = diff->rows->pdata[i];
        if (!is_shown(diff, row, index))
            continue;
        g_autofree char *place = NULL, *name = lp_diff_row_name(diff, row, &place);
        g_autofree char *subject = subject_of(name, place, format);
        add_line(table, lp_diff_measure_at(diff, index), &row->changes[index], subject);
    }
    return table;
}

char *lp_diff_headline(const lp_diff *diff, unsigned measure)
{
    const lp_diff_measure *own = lp_diff_measure_at(diff, measure);
    const lp_change *total = &diff->total->changes[measure];
    g_autofree char *change = lp_change_text(own, total);
    return total->verdict == LP_UNMEASURED ? g_strdup(own->column)
           : total->verdict == LP_NOISE_UNKNOWN
               ? g_strdup_printf("%s: from %s in all", own->column, change)
               : g_strdup_printf("%s: from %s in all, %s", own->column, change,
                                 lp_verdict_names[total->verdict]);
}

static void print_sentence(const lp_format *format, const char *text, FILE *out)
{
    if (format->write == lp_markdown_write) {
        lp_markdown_paragraph(out, text);
        fputc('\n', out);
    } else {
        lp_print_wrapped(out, text);
    }
}

static void print_times(const lp_times *times, const lp_format *format, FILE *out)
{
    g_autoptr(lp_table) table = new_section("whole run");
    for (lp_time time = 0; time < LP_SHOWN_TIMES; time++) {
        const lp_time_kind *kind = &lp_time_kinds[time];
        if (lp_time_is_telling(times, time))
            add_line(table, &kind->measure, &times->of[time].change, kind->label);
    }

    if (table->rows->len > 0) {
        format->write(table, out);
        fputc('\n', out);
    }
}

static lp_cell saving_cell(const lp_table *causes, unsigned row, const char *column)
{
    double saving = lp_table_get(causes, row, column).number;
    g_autofree char *text = isnan(saving) ? NULL : g_strdup_printf("%.0f%%", saving);
    return lp_text(text);
}

static lp_cell place_cell(const lp_table *causes, unsigned row)
{
    const char *file = lp_table_get(causes, row, "file").text;
    g_autofree char *function =
        lp_shorten_function(lp_table_get(causes, row, "function").text, SHORT_NAME_WIDTH);
    if (!file)
        return lp_text(function);

    g_autofree char *base = lp_shorten_path(file, SHORT_NAME_WIDTH);
    g_autofree char *text =
        g_strdup_printf("%s  %s:%.0f", function, base, lp_table_get(causes, row, "line").number);
    return lp_text(text);
}

static void print_causes(const lp_table *causes, const lp_format *format, FILE *out)
{
    static const lp_column columns[] = {
        {.name = "base", .type = LP_REAL},
        {.name = "new", .type = LP_REAL},
        {.name = "change", .type = LP_TEXT},
        {.name = "cause", .type = LP_TEXT},
        {.name = "where", .type = LP_TEXT, .role = LP_ROLE_KEY},
    };
    g_autoptr(lp_table) table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        lp_table_add_column(table, columns[i]);

    for (unsigned row = 0; row < MIN(causes->rows->len, MOST_CAUSES); row++) {
        const lp_cell cells[] = {saving_cell(causes, row, "saving_percent_est_base"),
                                 saving_cell(causes, row, "saving_percent_est_new"),
                                 lp_table_get(causes, row, "change"),
                                 lp_table_get(causes, row, "rule"), place_cell(causes, row)};
        memcpy(lp_table_add_row(table), cells, sizeof cells);
    }
    if (causes->rows->len > MOST_CAUSES)
        lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK, "--format json has all %u causes.",
                    causes->rows->len);

    print_sentence(format, "Causes, with what a cure could save of each run", out);
    format->write(table, out);
    fputc('\n', out);
}

void lp_diff_print(const lp_diff *diff, const lp_times *times, const lp_table *causes,
                   const lp_format *format, unsigned top, const lp_notes *notes, FILE *out)
{
    print_times(times, format, out);
    if (lp_causes_changed(causes))
        print_causes(causes, format, out);

    g_autoptr(lp_table) totals = new_section("total of");
    for (unsigned i = 0; i < diff->measures->len; i++) {
        const lp_diff_measure *measure = lp_diff_measure_at(diff, i);
        if (diff->total->changes[i].verdict != LP_UNMEASURED)
            add_line(totals, measure, &diff->total->changes[i], measure->column);
        g_autoptr(lp_table) rows =
            section_of(diff, i, i == 0 ? top : MIN(top, MOST_OTHER_ROWS), format);
        if (rows->rows->len == 0 || diff->matched->keys->len == 0)
            continue;
        g_autofree char *headline = lp_diff_headline(diff, i);
        print_sentence(format, headline, out);
        format->write(rows, out);
        fputc('\n', out);
    }
    if (totals->rows->len > 0)
        format->write(totals, out);

    if (format->is_plain) {
        lp_footnote_options options = {lp_table_width(out), .is_full = format->is_full};
        lp_footnotes_print(notes, options, out);
        return;
    }
    fputc('\n', out);
    for (unsigned i = 0; i < lp_notes_count(notes); i++)
        print_sentence(format, lp_notes_at(notes, i)->sentence, out);
}
