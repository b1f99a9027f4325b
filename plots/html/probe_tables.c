#include "plots/figures/variables/topics.h"
#include "plots/html/data.h"

enum { MOST_TOPIC_ROWS = 500, MOST_HEAP_ROWS = 8000 };

static gboolean is_of_topic(const lp_column *column, const void *data)
{
    const lp_topic_kind *kind = data;
    for (unsigned i = 0; i < LP_MOST_TOPIC_VALUES && kind->values[i].column; i++)
        if (!column->is_inclusive && g_str_equal(column->about, kind->values[i].column))
            return TRUE;
    return lp_column_is_key(column);
}

static json_t *values_of(const lp_topic *topic)
{
    const lp_topic_kind *kind = topic->kind;
    json_t *values = json_object();
    for (unsigned i = 0; i < LP_MOST_TOPIC_VALUES && kind->values[i].column; i++)
        json_object_set_new(values, kind->values[i].column,
                            json_pack("{s:s, s:s, s:i}", "label", kind->values[i].label, "unit",
                                      lp_topic_unit(topic, i), "place", i));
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
                      topic->kind->title, "values", values_of(topic), "table",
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
    const lp_profile_event *event = lp_profile_column(data, column->about);
    return lp_column_is_key(column) || !event || !event->probe;
}

json_t *lp_html_code_table(const lp_profile *profile, const lp_table *table, unsigned most_rows)
{
    return lp_html_columns(table, most_rows, is_of_no_probe, profile);
}
