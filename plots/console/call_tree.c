#include "plots/console/call_tree.h"

#include "plots/base/footnotes.h"
#include "plots/base/label.h"
#include "plots/base/text.h"
#include "plots/tables/cell_text.h"

enum { LEAST_NAME_WIDTH = 30, LEAST_INDENTS = 8 };

static gboolean has_values(const lp_table *tree, const char *column)
{
    for (unsigned row = 0; row < tree->rows->len; row++)
        if (!lp_cell_is_empty(lp_table_get(tree, row, column)))
            return TRUE;
    return FALSE;
}

static void append_value(GString *line, double value, int decimals, const char *unit)
{
    g_autofree char *text =
        isnan(value) ? g_strdup("-") : g_strdup_printf("%.*f%s", decimals, value, unit);
    g_string_append_printf(line, "%9s", text);
}

/* That of --sort, unless the shares are of it already; else -1. */
static int sorted_column(const lp_table *tree)
{
    for (unsigned i = 0; i < tree->columns->len; i++)
        if (lp_table_column(tree, i)->is_asked_for)
            return (int)i;
    return -1;
}

typedef struct {
    const lp_table *tree;
    gboolean has_ipc;
    int sorted;
    double largest_sorted;
} outline;

static void append_values(GString *line, const outline *o, unsigned row)
{
    append_value(line, lp_table_get(o->tree, row, "percent_inclusive").number, 1, "%");
    append_value(line, lp_table_get(o->tree, row, "percent").number, 1, "%");

    double ipc = lp_table_get(o->tree, row, "ipc_inclusive").number;
    if (o->has_ipc)
        append_value(line, ipc, lp_ratio_decimals(ipc), "");

    if (o->sorted >= 0) {
        const lp_column *column = lp_table_column(o->tree, (unsigned)o->sorted);
        g_autofree char *amount = lp_cell_text_with_unit(
            column, lp_table_get(o->tree, row, column->name), o->largest_sorted);
        g_string_append_printf(line, "  %*s", (int)strlen(column->name), amount);
    }
    g_string_append(line, "  ");
}

/* Where even one column for each call is too much, the indents start again, with the depth. */
static void append_indent(GString *line, unsigned depth, unsigned deepest, unsigned room)
{
    unsigned indent = 2 * deepest < room ? 2 * depth : depth;
    g_string_append_printf(line, "%*s", (int)(indent % room), "");
    if (indent >= room)
        g_string_append_printf(line, "[%u] ", depth);
}

void lp_outline_write(const lp_table *tree, gboolean is_full, FILE *out)
{
    outline o = {tree, has_values(tree, "ipc_inclusive"), sorted_column(tree), 0};
    g_autoptr(GString) line = g_string_new("inclusive     self");
    if (o.has_ipc)
        g_string_append(line, "      IPC");
    if (o.sorted >= 0) {
        o.largest_sorted = lp_largest_in_column(tree, (unsigned)o.sorted);
        g_string_append_printf(line, "  %s", lp_table_column(tree, (unsigned)o.sorted)->name);
    }
    fprintf(out, "%s  function\n", line->str);

    int width = (int)lp_table_width(out);
    unsigned room = MAX(width - (int)line->len - LEAST_NAME_WIDTH, LEAST_INDENTS);
    unsigned deepest = (unsigned)lp_largest_in_column(tree, lp_table_find(tree, "depth"));
    for (unsigned row = 0; row < tree->rows->len; row++) {
        append_values(g_string_truncate(line, 0), &o, row);
        append_indent(line, (unsigned)lp_table_get(tree, row, "depth").number, deepest, room);

        unsigned name_width = MAX(width - (int)line->len, LEAST_NAME_WIDTH / 2);
        g_autofree char *name = lp_shorten_function(lp_table_get(tree, row, "function").text,
                                                    is_full ? G_MAXUINT : name_width);
        fprintf(out, "%s%s\n", line->str, name);
    }
    lp_footnotes_print(tree->notes, (lp_footnote_options){width, .is_full = is_full}, out);
}
