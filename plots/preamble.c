#include "plots/preamble.h"

#include "analysis/summary.h"
#include "plots/script.h"
#include "plots/text.h"

/* A script lists more rows than it draws, so that its reader can ask for more. */
enum { LISTED_ROWS = 30, COMMAND_WIDTH = 110, CAPTION_WIDTH = 140, AXIS_WIDTH = 100 };

typedef struct {
    unsigned row;
    double value;
} ranked;

static void set_shortened(GString *script, const char *variable, const char *text, unsigned width)
{
    g_autofree char *shorter = lp_shorten(text ? text : "", width);
    lp_script_set_text(script, variable, shorter);
}

static const char *label_of(const lp_measure *measure)
{
    return measure->label ? measure->label : measure->column;
}

void lp_preamble_common(GString *script, const lp_figures *figures)
{
    set_shortened(script, "command", figures->title, COMMAND_WIDTH);
    set_shortened(script, "caption", figures->caption, CAPTION_WIDTH);
    set_shortened(script, "event", label_of(&figures->first), AXIS_WIDTH / 2);
    lp_script_set_number(script, "skid", figures->skid);
    lp_script_set_text(script, "restated", " ");
}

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

gboolean lp_preamble_functions(GString *script, G_GNUC_UNUSED const lp_figures *figures,
                               const lp_table *table)
{
    double total;
    g_autoptr(GArray) top = top_rows(table, "percent", &total);
    set_rows(script, "rows", table, top);
    return top->len > 0;
}

gboolean lp_preamble_lines(GString *script, const lp_figures *figures, const lp_table *table)
{
    return lp_percent_with_lines(table) >= LP_LEAST_LINE_PERCENT &&
           lp_preamble_functions(script, figures, table);
}

static gboolean add_panel(GString *script, unsigned panel, const lp_measure *measure,
                          const lp_table *table)
{
    double total;
    g_autoptr(GArray) top = top_rows(table, measure->column, &total);
    if (top->len == 0)
        return FALSE;
    g_autofree char *column = g_strdup_printf("measure_%u", panel);
    g_autofree char *label = g_strdup_printf("label_%u", panel);
    g_autofree char *native = g_strdup_printf("native_%u", panel);
    g_autofree char *sum = g_strdup_printf("total_%u", panel);
    g_autofree char *rows = g_strdup_printf("rows_%u", panel);
    lp_script_set_text(script, column,
                       lp_table_column(table, lp_table_find(table, measure->column))->name);
    set_shortened(script, label, label_of(measure), AXIS_WIDTH / 2);
    set_shortened(script, native, measure->native, AXIS_WIDTH / 2);
    lp_script_set_number(script, sum, total);
    set_rows(script, rows, table, top);
    return TRUE;
}

gboolean lp_preamble_misses(GString *script, const lp_figures *figures, const lp_table *table)
{
    unsigned panels = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(figures->misses) && figures->misses[i].column; i++)
        panels += add_panel(script, panels + 1, &figures->misses[i], table);
    lp_script_set_number(script, "panels", panels);
    /* Software events here are faults, whose addresses are exact. */
    if (!figures->misses[0].native)
        lp_script_set_number(script, "skid", 0);
    return panels > 0;
}

gboolean lp_preamble_cores(GString *script, G_GNUC_UNUSED const lp_figures *figures,
                           const lp_table *table)
{
    gboolean sampled = FALSE;
    for (unsigned row = 0; row < table->rows->len; row++) {
        lp_script_restate_row(script, table, row);
        sampled |= lp_table_get(table, row, "percent").number > 0;
    }
    return sampled;
}
