#include "plots/figures/variables/roofline.h"

#include "analysis/model/ceilings.h"
#include "plots/base/label.h"
#include "plots/figures/drawing/script.h"
#include "plots/figures/variables/code.h"

/* Shorter than in other figures, since the key stands beside the plot. */
static void set_names(GString *script, const lp_table *table, unsigned row)
{
    enum { WIDTH = 36 };
    const char *loop = lp_table_get(table, row, "loop").text;
    const char *function = lp_table_get(table, row, "function").text;
    g_autofree char *short_loop = lp_shorten_path(loop ? loop : "", WIDTH);
    g_autofree char *short_function = lp_shorten_function(function ? function : "", WIDTH);

    g_autofree char *loop_variable = g_strdup_printf("loop_%u", row);
    g_autofree char *function_variable = g_strdup_printf("function_%u", row);
    lp_script_set_text(script, loop_variable, short_loop);
    lp_script_set_text(script, function_variable, short_function);
}

gboolean lp_preamble_roofline(GString *script, const lp_report *report, const lp_table *table)
{
    static const char *const bandwidths[] = {"l1_gb_per_s", "l2_gb_per_s", "l3_gb_per_s",
                                             "memory_gb_per_s"};
    lp_roofs roofs;
    lp_profile_roofs(report->profile, FALSE, &roofs);
    lp_script_set_number(script, "peak_gflops", roofs.peak_gflops);
    for (size_t level = 0; level < G_N_ELEMENTS(bandwidths); level++)
        lp_script_set_number(script, bandwidths[level], roofs.gb_per_s[level]);

    for (unsigned row = 0; row < table->rows->len; row++)
        set_names(script, table, row);
    return lp_set_top_rows(script, table, "percent");
}
