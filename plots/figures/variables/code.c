#include "plots/figures/variables/code.h"

#include "plots/base/label.h"
#include "plots/base/text.h"
#include "plots/figures/drawing/script.h"
#include "plots/figures/variables/stalls.h"

/* A script lists more rows than it draws, so that its reader can ask for more. */
enum { LISTED_ROWS = 30 };

typedef struct {
    unsigned row;
    double value;
} ranked;

/* The rows with the largest values above zero, largest first, and the total of all rows. */
static GArray *top_rows(const lp_table *table, const char *name, double *total)
{
    GArray *top = g_array_new(FALSE, FALSE, sizeof(ranked));
    int column = lp_table_find(table, name);
    *total = 0;
    for (unsigned row = 0; column >= 0 && row < table->rows->len; row++) {
        ranked entry = {row, ((const lp_cell *)table->rows->pdata[row])[column].number};
        if (!(entry.value > 0))
            continue;
        *total += entry.value;
        if (lp_row_is_own(table, row))
            continue;
        unsigned place = top->len;
        while (place > 0 && g_array_index(top, ranked, place - 1).value < entry.value)
            place--;
        g_array_insert_val(top, place, entry);
        g_array_set_size(top, MIN(top->len, LISTED_ROWS));
    }
    return top;
}

static void set_rows(GString *script, const char *variable, const lp_table *table,
                     const GArray *top)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < top->len; i++)
        g_string_append_printf(list, i > 0 ? " %u" : "%u", g_array_index(top, ranked, i).row);
    lp_script_set_text(script, variable, list->str);
    for (unsigned i = 0; i < top->len; i++)
        lp_script_restate_row(script, table, g_array_index(top, ranked, i).row);
}

gboolean lp_set_top_rows(GString *script, const lp_table *table, const char *column)
{
    double total;
    g_autoptr(GArray) top = top_rows(table, column, &total);
    set_rows(script, "rows", table, top);
    return top->len > 0;
}

/* FALSE if no row has a share. */
static gboolean set_shares(GString *script, const lp_table *table)
{
    double total;
    g_autoptr(GArray) top = top_rows(table, "percent", &total);
    set_rows(script, "rows", table, top);

    for (unsigned i = 0; i < top->len; i++) {
        unsigned row = g_array_index(top, ranked, i).row;
        if (lp_row_is_compute(table, row))
            continue;

        g_autofree char *label = g_strdup_printf("waiting_%u", row);
        g_autofree char *name = g_strdup_printf("activity_%u", row);
        lp_script_set_text(script, label, lp_activities[lp_row_activity(table, row)].label);
        lp_script_set_text(script, name, lp_activities[lp_row_activity(table, row)].name);
    }
    return top->len > 0;
}

gboolean lp_preamble_functions(GString *script, G_GNUC_UNUSED const lp_report *report,
                               const lp_table *table)
{
    lp_set_stall_stacks(script, table);
    return set_shares(script, table);
}

gboolean lp_preamble_lines(GString *script, G_GNUC_UNUSED const lp_report *report,
                           const lp_table *table)
{
    return lp_percent_with_lines(table) >= LP_LEAST_LINE_PERCENT && set_shares(script, table);
}

static gboolean add_panel(GString *script, unsigned panel, const lp_measure *measure,
                          const lp_table *table, gboolean with_rows)
{
    double total;
    g_autoptr(GArray) top = top_rows(table, measure->column, &total);
    /* Exact counts reach down to the loader's start-up, which would fill the panel. */
    while (lp_stands_in(measure->provenance) && top->len > 1 &&
           g_array_index(top, ranked, top->len - 1).value < total / 1000)
        g_array_set_size(top, top->len - 1);
    if (top->len == 0)
        return FALSE;
    g_autofree char *column = g_strdup_printf("measure_%u", panel);
    g_autofree char *label = g_strdup_printf("label_%u", panel);
    g_autofree char *native = g_strdup_printf("native_%u", panel);
    g_autofree char *sum = g_strdup_printf("total_%u", panel);
    g_autofree char *rows = g_strdup_printf("rows_%u", panel);
    lp_script_set_text(script, column,
                       lp_table_column(table, lp_table_find(table, measure->column))->name);
    lp_set_shortened(script, label, lp_measure_label(measure), LP_EVENT_WIDTH);
    lp_set_shortened(script, native, measure->native, LP_EVENT_WIDTH);
    lp_script_set_number(script, sum, total);
    if (with_rows)
        set_rows(script, rows, table, top);
    return TRUE;
}

static unsigned add_panels(GString *script, const lp_report *report, const lp_table *table,
                           gboolean with_rows)
{
    unsigned panels = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(report->misses) && report->misses[i].column; i++)
        panels += add_panel(script, panels + 1, &report->misses[i], table, with_rows);
    return panels;
}

void lp_set_miss_totals(GString *script, const lp_report *report, const lp_table *table)
{
    lp_script_set_number(script, "panels", add_panels(script, report, table, FALSE));
}

/* So that an event without a panel is not taken for one that was not recorded. */
static void append_unseen(GString *caption, const lp_report *report, const lp_table *table)
{
    for (size_t i = 0; i < G_N_ELEMENTS(report->misses) && report->misses[i].column; i++)
        if (lp_table_samples(table, report->misses[i].column) == 0 && caption->len > 0 &&
            !lp_stands_in(report->misses[i].provenance))
            g_string_append_printf(caption, ", none of %s", lp_measure_label(&report->misses[i]));
}

gboolean lp_preamble_misses(GString *script, const lp_report *report, const lp_table *table)
{
    unsigned panels = add_panels(script, report, table, TRUE);
    lp_script_set_number(script, "panels", panels);
    g_autoptr(GString) caption = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(report->misses) && report->misses[i].column; i++) {
        double samples = lp_table_samples(table, report->misses[i].column);
        g_autofree char *count = lp_count_text(samples);
        if (samples > 0)
            g_string_append_printf(caption, "%s%s of %s", caption->len ? ", " : "Samples: ", count,
                                   lp_measure_label(&report->misses[i]));
    }
    append_unseen(caption, report, table);
    lp_script_set_text(script, "caption", caption->str);
    /* Faults and simulated misses have exact addresses. */
    if (!report->misses[0].native)
        lp_script_set_number(script, "skid", 0);
    return panels > 0;
}

gboolean lp_row_is_compute(const lp_table *table, unsigned row)
{
    return !lp_activities[lp_row_activity(table, row)].label;
}

gboolean lp_preamble_loops(GString *script, const lp_report *report, const lp_table *table)
{
    if (!report->mpki.column)
        return FALSE;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(ranked));
    for (unsigned row = 0; row < table->rows->len && rows->len < LISTED_ROWS; row++)
        if (lp_table_get(table, row, "loop").text && lp_row_is_compute(table, row) &&
            lp_table_get(table, row, report->ipc).number > 0 &&
            !isnan(lp_table_get(table, row, report->mpki.column).number))
            g_array_append_vals(rows, &(ranked){.row = row}, 1);
    lp_script_set_text(script, "mpki", report->mpki.column);
    lp_set_shortened(script, "misses", report->mpki.label, LP_EVENT_WIDTH);
    set_rows(script, "rows", table, rows);
    return rows->len > 0;
}
