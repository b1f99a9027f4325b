#include "plots/console/call_tree.h"

#include "plots/base/label.h"
#include "plots/base/text.h"

enum { MOST_INDENT = 40, LEAST_NAME_WIDTH = 30 };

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

static gboolean is_only_callee(const lp_table *tree, unsigned row, const unsigned *callees)
{
    double parent = lp_table_get(tree, row, "parent").number;
    return !isnan(parent) && callees[(unsigned)parent] == 1;
}

/* That of --sort, unless the shares are of it already; else "". */
static const char *sorted_column(const lp_table *tree)
{
    for (unsigned i = 0; i < tree->columns->len; i++)
        if (lp_table_column(tree, i)->is_asked_for)
            return lp_table_column(tree, i)->name;
    return "";
}

/* A chain of only callees stays at one indentation, or deep stacks would leave the screen. */
void lp_outline_write(const lp_table *tree, FILE *out)
{
    gboolean has_ipc = has_values(tree, "ipc_inclusive");
    g_autofree unsigned *callees = g_new0(unsigned, tree->rows->len + 1),
                        *indents = g_new0(unsigned, tree->rows->len + 1);
    for (unsigned row = 0; row < tree->rows->len; row++)
        if (!isnan(lp_table_get(tree, row, "parent").number))
            callees[(unsigned)lp_table_get(tree, row, "parent").number]++;
    const char *sorted = sorted_column(tree);
    fprintf(out, "inclusive     self%s%s%s  function\n", has_ipc ? "      IPC" : "",
            *sorted ? "  " : "", sorted);
    for (unsigned row = 0; row < tree->rows->len; row++) {
        double parent = lp_table_get(tree, row, "parent").number;
        gboolean branches = !isnan(parent) && !is_only_callee(tree, row, callees);
        indents[row] = isnan(parent) ? 0 : indents[(unsigned)parent] + 2 * branches;
        g_autoptr(GString) line = g_string_new(NULL);
        append_value(line, lp_table_get(tree, row, "percent_inclusive").number, 1, "%");
        append_value(line, lp_table_get(tree, row, "percent").number, 1, "%");
        double ipc = lp_table_get(tree, row, "ipc_inclusive").number;
        if (has_ipc)
            append_value(line, ipc, lp_ratio_decimals(ipc), "");
        g_autofree char *amount = lp_count_text(lp_table_get(tree, row, sorted).number);
        if (*sorted)
            g_string_append_printf(line, "  %*s", (int)strlen(sorted), amount);
        g_string_append_printf(line, "  %*s", (int)MIN(indents[row], MOST_INDENT),
                               branches ? "+ " : "");
        g_autofree char *name =
            lp_shorten_function(lp_table_get(tree, row, "function").text,
                                MAX(LP_SCREEN_WIDTH - (int)line->len, LEAST_NAME_WIDTH));
        fprintf(out, "%s%s\n", line->str, name);
    }
    fputc('\n', out);
    for (unsigned i = 0; i < lp_notes_count(tree->notes); i++)
        lp_print_wrapped(out, lp_notes_at(tree->notes, i)->sentence);
}
