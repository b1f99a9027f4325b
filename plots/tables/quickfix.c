#include "plots/tables/quickfix.h"

#include "plots/tables/cell_text.h"

static void append_cells(GString *message, const lp_table *table, const lp_cell *row, gboolean keys)
{
    static const char *const places[] = {"file", "line", NULL};
    for (unsigned i = 0; i < table->columns->len; i++) {
        const lp_column *column = lp_table_column(table, i);
        if (lp_column_is_key(column) != keys || column->quiet || lp_column_qualifies(column) ||
            lp_cell_is_empty(row[i]) || g_strv_contains(places, column->name) ||
            g_str_equal(column->name, "module"))
            continue;
        g_autofree char *text = lp_cell_text(column, row[i]);
        if (message->len)
            g_string_append(message, ", ");
        if (column->role != LP_ROLE_PROSE)
            g_string_append_printf(message, "%s ", column->name);
        g_string_append(message, text);
    }
}

void lp_quickfix_write(const lp_table *table, FILE *out)
{
    for (unsigned i = 0; i < table->rows->len && !ferror(out); i++) {
        const char *file = lp_table_get(table, i, "file").text;
        double line = lp_table_get(table, i, "line").number;
        if (!file || isnan(line))
            continue;
        g_autoptr(GString) message = g_string_new(NULL);
        append_cells(message, table, table->rows->pdata[i], FALSE);
        append_cells(message, table, table->rows->pdata[i], TRUE);
        fprintf(out, "%s:%.0f: %s\n", file, line, message->str);
    }
}
