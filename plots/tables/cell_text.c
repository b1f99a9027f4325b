#include "plots/tables/cell_text.h"

#include "analysis/views/probe_tables.h"
#include "plots/base/text.h"

char *lp_cell_text(const lp_column *column, lp_cell cell)
{
    if (cell.text || lp_cell_is_empty(cell))
        return g_strdup(cell.text ? cell.text : "-");
    gboolean is_whole =
        column->type == LP_INTEGER || (column->type == LP_REAL && column->decimals == 0);
    if (is_whole && !lp_column_is_key(column) && column->role != LP_ROLE_IDENTITY)
        return lp_count_text(cell.number);
    GString *text = g_string_new(NULL);
    int decimals = column->type == LP_REAL ? column->decimals : 0;
    /* A small metric must not look like none. */
    if (decimals >= 3 && cell.number != 0 && fabs(cell.number) < 0.0005 &&
        column->unit != LP_UNIT_SECONDS)
        decimals = MIN(1 - (int)floor(log10(fabs(cell.number))), 15);
    lp_append_fixed(text, cell.number, decimals);
    return g_string_free(text, FALSE);
}

static char *seconds_text(double ns, double largest_ns)
{
    int decimals = 3;
    if (largest_ns > 0 && largest_ns < 1e7)
        decimals = largest_ns < 1e4 ? 9 : 6;

    GString *text = g_string_new(NULL);
    lp_append_fixed(text, ns / 1e9, decimals);
    return g_string_free(g_string_append(text, " s"), FALSE);
}

char *lp_cell_text_with_unit(const lp_column *column, lp_cell cell, double largest)
{
    gboolean is_figure = !cell.text && !isnan(cell.number) && !lp_column_is_key(column);
    if (is_figure && column->unit == LP_UNIT_NS)
        return seconds_text(cell.number, largest);
    if (is_figure && column->unit == LP_UNIT_BYTES && fabs(cell.number) >= 1 << 20)
        return lp_amount_text(cell.number, column->unit);
    return lp_cell_text(column, cell);
}

double lp_largest_in_column(const lp_table *table, unsigned index)
{
    double largest = 0;
    for (unsigned row = 0; row < table->rows->len; row++)
        largest = fmax(largest, fabs(((const lp_cell *)table->rows->pdata[row])[index].number));
    return largest;
}
