#include "plots/figures/variables/heap_size.h"

#include "plots/figures/drawing/script.h"

gboolean lp_preamble_heap_size(GString *script, const lp_report *report, const lp_table *table)
{
    g_autoptr(GString) ranks = g_string_new(NULL);
    double largest = 0, step = 0, last_rank = -1;
    unsigned series = 0;
    for (unsigned row = 0; row < table->rows->len; row++) {
        double rank = lp_table_get(table, row, "rank").number;
        if (rank > last_rank) {
            g_string_append_printf(ranks, series++ ? " %.0f" : "%.0f", rank);
            last_rank = rank;
        }
        largest = fmax(largest, lp_table_get(table, row, "heap_bytes").number);
        step = fmax(step, lp_table_get(table, row, "seconds").number);
    }
    lp_script_set_text(script, "ranks", ranks->str);
    lp_script_set_number(script, "series", MAX(series, 1));
    lp_script_set_number(script, "largest", largest);
    lp_script_set_number(script, "interval", step);
    lp_script_set_number(script, "begin", report->stretch.from);
    lp_script_set_number(script, "end", report->stretch.to);
    lp_script_set_number(script, "paused", report->paused);
    lp_script_set_number(script, "estimated", report->heap_is_sampled);
    return largest > 0 && report->stretch.to - report->stretch.from > 1.5 * step;
}
