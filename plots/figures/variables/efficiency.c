#include "plots/figures/variables/efficiency.h"

#include "plots/figures/drawing/script.h"

enum { MOST_TREES = 6, COMMAND_WIDTH = 70 };

static gboolean is_parallel(const lp_table *table, unsigned row)
{
    gboolean is_known = !isnan(lp_table_get(table, row, "parallel_efficiency").number);
    return is_known && (lp_table_get(table, row, "ranks").number > 1 ||
                        lp_table_get(table, row, "thread_efficiency").number < 1);
}

static unsigned count_longer(const lp_table *table, unsigned row)
{
    double seconds = lp_table_get(table, row, "seconds").number;
    unsigned longer = 0;
    for (unsigned other = 0; other < table->rows->len && longer < MOST_TREES; other++)
        longer +=
            is_parallel(table, other) && lp_table_get(table, other, "seconds").number > seconds;
    return longer;
}

gboolean lp_preamble_efficiency(GString *script, G_GNUC_UNUSED const lp_report *report,
                                const lp_table *table)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    unsigned trees = 0, left_out = 0;
    for (unsigned row = 0; row < table->rows->len; row++) {
        if (!is_parallel(table, row))
            continue;
        if (trees == MOST_TREES || count_longer(table, row) >= MOST_TREES) {
            left_out++;
            continue;
        }

        g_autofree char *name = g_strdup_printf("command_%u", ++trees);
        lp_set_shortened(script, name, lp_table_get(table, row, "command").text, COMMAND_WIDTH);
        lp_script_restate_row(script, table, row);
        g_string_append_printf(rows, "%u ", row);
    }

    lp_script_set_text(script, "rows", rows->str);
    lp_script_set_number(script, "steps", table->rows->len);
    lp_script_set_number(script, "left_out", left_out);
    return trees > 0;
}
