#include "plots/figures/variables/topics.h"
#include "plots/html/data.h"

enum { MOST_TOPIC_ROWS = 500, MOST_HEAP_ROWS = 8000 };

static gboolean is_of_topic(const lp_column *column, const void *data)
{
    const lp_topic_kind *kind = data;
    for (unsigned i = 0; i < LP_MOST_TOPIC_VALUES && kind->values[i].column; i++) {
        g_autofree char *samples = g_strconcat(kind->values[i].column, "_samples", NULL);
        if (g_str_equal(column->name, kind->values[i].column) || g_str_equal(column->name, samples))
            return TRUE;
    }
    return column->key;
}

static json_t *values_of(const lp_topic_kind *kind)
{
    json_t *values = json_object();
    for (unsigned i = 0; i < LP_MOST_TOPIC_VALUES && kind->values[i].column; i++)
        json_object_set_new(values, kind->values[i].column,
                            json_pack("{s:s, s:s, s:i}", "label", kind->values[i].label, "unit",
                                      lp_topic_unit(kind->values[i].column), "place", i));
    return values;
}

json_t *lp_html_topics(const GArray *topics)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < topics->len; i++) {
        const lp_topic *topic = &g_array_index(topics, lp_topic, i);
        json_array_append_new(
            list,
            json_pack("{s:s, s:s, s:o, s:o}", "name", topic->kind->name, "title",
                      topic->kind->title, "values", values_of(topic->kind), "table",
                      lp_html_columns(topic->table, MOST_TOPIC_ROWS, is_of_topic, topic->kind)));
    }
    return list;
}

json_t *lp_html_heap_size(const lp_report *report)
{
    const lp_table *table = lp_report_table(report, "heap_size");
    if (!table || table->rows->len == 0)
        return json_null();
    return json_pack("{s:o, s:f, s:f}", "table", lp_html_table(table, MOST_HEAP_ROWS), "from",
                     report->stretch.from, "to", report->stretch.to);
}

static gboolean is_of_no_probe(const lp_column *column, const void *data)
{
    const lp_profile *profile = data;
    for (unsigned i = 0; !column->key && i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        if (event->probe && g_str_has_prefix(column->name, event->column) &&
            g_strv_contains((const char *[]){"", "_samples", "_inclusive", NULL},
                            column->name + strlen(event->column)))
            return FALSE;
    }
    return TRUE;
}

json_t *lp_html_code_table(const lp_profile *profile, const lp_table *table, unsigned most_rows)
{
    return lp_html_columns(table, most_rows, is_of_no_probe, profile);
}
