#include "plots/figures/variables/ranks.h"

#include "plots/base/label.h"
#include "plots/figures/drawing/script.h"

/* FALSE if there is nothing to compare. */
static gboolean set_ranks(GString *script, const lp_table *table, const char *column)
{
    gboolean measured = FALSE;
    for (unsigned row = 0; row < table->rows->len; row++) {
        lp_script_restate_row(script, table, row);
        measured |= lp_table_get(table, row, column).number > 0;
    }
    lp_script_set_number(script, "ranks", table->rows->len);
    return measured && table->rows->len > 1;
}

gboolean lp_preamble_ranks(GString *script, G_GNUC_UNUSED const lp_report *report,
                           const lp_table *table)
{
    lp_script_set_number(script, "has_pool_wait",
                         lp_table_find(table, "pool_wait_seconds_est") >= 0);
    return set_ranks(script, table, "compute_seconds_est");
}

gboolean lp_preamble_rank_ipc(GString *script, const lp_report *report, const lp_table *table)
{
    return set_ranks(script, table, report->ipc);
}

static void set_heat_labels(GString *script, const lp_table *table, unsigned row)
{
    const char *function = lp_table_get(table, row, "function").text;
    const char *file = lp_table_get(table, row, "file").text;
    lp_activity activity = lp_row_activity(table, row);
    g_autofree char *name = function ? lp_shorten_function(function, LP_NAME_WIDTH)
                            : lp_activities[activity].row ? g_strdup(lp_activities[activity].row)
                            : activity == LP_COMPUTE
                                ? g_strdup("[other compute]")
                                : g_strdup_printf("[%s]", lp_activities[activity].name);
    g_autofree char *detail =
        function
            ? lp_shorten_path(file ? file : lp_table_get(table, row, "module").text, LP_NAME_WIDTH)
            : NULL;
    g_autofree char *name_variable = g_strdup_printf("name_%u", row + 1);
    g_autofree char *detail_variable = g_strdup_printf("detail_%u", row + 1);
    lp_script_set_text(script, name_variable, name);
    lp_script_set_text(script, detail_variable, detail);
}

gboolean lp_preamble_rank_functions(GString *script, const lp_report *report, const lp_table *table)
{
    unsigned ranks = lp_report_table(report, "ranks")->rows->len;
    unsigned count = table->rows->len / ranks;
    lp_script_set_number(script, "ranks", ranks);
    lp_script_set_number(script, "count", count);
    for (unsigned row = 0; row < count; row++)
        set_heat_labels(script, table, row);
    return ranks > 1;
}
