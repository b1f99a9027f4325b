#include "plots/figures/variables/timelines.h"

#include "analysis/query/off_cpu.h"
#include "plots/figures/drawing/script.h"

/* FALSE unless the column has a value above zero. */
static gboolean set_lanes(GString *script, const lp_report *report, const lp_table *table,
                          const char *column)
{
    const char *labels[LP_MOST_LANES] = {0};
    unsigned lanes = 0;
    double step = 0, members = 1;
    gboolean measured = FALSE;
    for (unsigned row = 0; row < table->rows->len; row++) {
        unsigned lane = (unsigned)lp_table_get(table, row, "lane").number;
        labels[lane] = lp_table_get(table, row, "label").text;
        lanes = MAX(lanes, lane + 1);
        step = fmax(step, lp_table_get(table, row, "seconds").number);
        members = fmax(members, lp_table_get(table, row, "members").number);
        measured |= lp_table_get(table, row, column).number > 0;
    }
    for (unsigned lane = 0; lane < lanes; lane++) {
        g_autofree char *variable = g_strdup_printf("lane_%u", lane);
        lp_script_set_text(script, variable, labels[lane]);
    }
    lp_script_set_number(script, "lanes", lanes);
    lp_script_set_number(script, "each", members);
    lp_script_set_number(script, "interval", step);
    lp_script_set_number(script, "begin", report->stretch.from);
    lp_script_set_number(script, "end", report->stretch.to);
    lp_script_set_number(script, "delay", report->delay_seconds);
    lp_script_set_number(script, "paused", report->paused);
    lp_script_set_number(script, "off_cpu", lp_table_find(table, LP_OFF_CPU_COLUMN) >= 0);
    lp_script_set_number(script, "has_gc", lp_table_find(table, "gc_ns") >= 0);
    return measured && report->stretch.to - report->stretch.from > 1.5 * step;
}

gboolean lp_preamble_timeline(GString *script, const lp_report *report, const lp_table *table)
{
    return set_lanes(script, report, table, "seconds_est");
}

gboolean lp_preamble_timeline_ipc(GString *script, const lp_report *report, const lp_table *table)
{
    return set_lanes(script, report, table, "ipc");
}

gboolean lp_preamble_timeline_misses(GString *script, const lp_report *report,
                                     const lp_table *table)
{
    const lp_measure *measure = report->mpki.column ? &report->mpki : report->misses;
    if (!measure->column)
        return FALSE;
    lp_script_set_text(script, "measure", measure->column);
    lp_script_set_text(script, "misses", measure->label);
    lp_script_set_number(script, "is_rate", measure != &report->mpki);
    return set_lanes(script, report, table, measure->column);
}
