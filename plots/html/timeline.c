#include "analysis/model/activity.h"
#include "plots/html/data.h"

enum { MOST_BARS = 300, BLOCKED = LP_ACTIVITIES };

/* One lane in one or more steps. */
typedef struct {
    gboolean has_samples;
    double amounts[LP_ACTIVITIES + 1], ipc, gc_seconds;
} bar;

static double number_at(const lp_table *table, unsigned row, const char *column)
{
    return lp_table_get(table, row, column).number;
}

/* Of the rows from `first` to before `end`. */
static json_t *step_of(const lp_table *table, unsigned first, unsigned end, const char *amount)
{
    bar bars[LP_MOST_LANES] = {0};
    double from = number_at(table, first, "time"), last = number_at(table, end - 1, "time");
    for (unsigned row = first; row < end; row++) {
        bar *b = &bars[(unsigned)number_at(table, row, "lane")];
        double members = number_at(table, row, "members");
        lp_activity activity = lp_row_activity(table, row);
        b->has_samples = TRUE;
        b->amounts[activity] += fmax(number_at(table, row, amount), 0) / members;
        b->amounts[BLOCKED] += fmax(number_at(table, row, "off_cpu_ns"), 0) / 1e9 / members;
        b->gc_seconds += fmax(number_at(table, row, "gc_ns"), 0) / 1e9 / members;
        /* Ratios of several steps cannot be added up. */
        if (activity == LP_COMPUTE && from == last)
            b->ipc = number_at(table, row, "ipc");
    }
    json_t *list = json_array();
    for (unsigned lane = 0; lane < LP_MOST_LANES; lane++) {
        if (!bars[lane].has_samples)
            continue;
        json_t *amounts = json_array();
        for (unsigned i = 0; i <= BLOCKED; i++)
            json_array_append_new(amounts, lp_html_cell(lp_number(bars[lane].amounts[i])));
        json_array_append_new(
            list, json_pack("[i, o, o, o]", lane, amounts,
                            lp_html_cell(lp_number(bars[lane].ipc > 0 ? bars[lane].ipc : NAN)),
                            lp_html_cell(lp_number(bars[lane].gc_seconds))));
    }
    return json_pack("{s:f, s:f, s:o}", "from", from, "to",
                     last + number_at(table, end - 1, "seconds"), "bars", list);
}

json_t *lp_html_timeline(const lp_report *report)
{
    const lp_table *table = lp_report_table(report, "timeline");
    if (!table || table->rows->len == 0)
        return json_null();
    json_t *lanes = json_object(), *activities = json_array(), *steps = json_array();
    for (unsigned i = 0; i < LP_ACTIVITIES; i++)
        json_array_append_new(activities, json_string(lp_activities[i].name));
    json_array_append_new(activities, json_string("blocked"));
    gboolean in_seconds = FALSE, joined = FALSE;
    for (unsigned row = 0; row < table->rows->len; row++) {
        g_autofree char *lane = g_strdup_printf("%.0f", number_at(table, row, "lane"));
        if (!json_object_get(lanes, lane))
            json_object_set_new(lanes, lane, lp_html_cell(lp_table_get(table, row, "label")));
        in_seconds |= !isnan(number_at(table, row, "seconds_est"));
    }
    double least_seconds = fmax(report->stretch.to - report->stretch.from, 0) / MOST_BARS;
    for (unsigned first = 0, end = 0; first < table->rows->len; first = end) {
        double from = number_at(table, first, "time");
        while (end < table->rows->len && number_at(table, end, "time") <= from + least_seconds)
            end++;
        joined |= number_at(table, end - 1, "time") > from;
        json_array_append_new(steps,
                              step_of(table, first, end, in_seconds ? "seconds_est" : "percent"));
    }
    return json_pack("{s:o, s:o, s:o, s:f, s:f, s:f, s:b, s:b, s:b}", "lanes", lanes, "activities",
                     activities, "steps", steps, "from", report->stretch.from, "to",
                     report->stretch.to, "delay", report->delay_seconds, "paused", report->paused,
                     "inSeconds", in_seconds, "joined", joined);
}
