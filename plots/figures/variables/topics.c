#include "plots/figures/variables/topics.h"

#include "plots/figures/drawing/script.h"
#include "plots/figures/variables/code.h"

const char *lp_topic_unit(const lp_topic *topic, unsigned value)
{
    int column = lp_table_find(topic->table, topic->kind->values[value].column);
    return lp_unit_name(column >= 0 ? lp_table_column(topic->table, column)->unit : LP_UNIT_NONE);
}

static void set_item(GString *script, const char *name, unsigned index, const char *text)
{
    g_autofree char *variable = g_strdup_printf("%s_%u", name, index + 1);
    lp_script_set_text(script, variable, text);
}

static gboolean is_estimated(const lp_table *table, const char *column)
{
    int index = lp_table_find(table, column);
    return index >= 0 && lp_table_column(table, index)->provenance == LP_BY_SAMPLING;
}

gboolean lp_preamble_topic(GString *script, const lp_topic *topic)
{
    const lp_topic_kind *kind = topic->kind;
    unsigned count = 0;
    do {
        set_item(script, "measure", count, kind->values[count].column);
        set_item(script, "label", count, kind->values[count].label);
        set_item(script, "unit", count, lp_topic_unit(topic, count));
    } while (++count < LP_MOST_TOPIC_VALUES && kind->values[count].column);
    lp_script_set_number(script, "values", count);
    lp_script_set_text(script, "heading", kind->title);
    lp_script_set_text(script, "keys", kind->by);

    /* The usual caption is about the samples of the first event. */
    gboolean has_reason = kind->if_estimated && is_estimated(topic->table, kind->values[0].column);
    if (!g_str_equal(kind->values[0].column, "percent"))
        lp_script_set_text(script, "caption", has_reason ? kind->if_estimated : "");
    return lp_set_top_rows(script, topic->table, kind->values[0].column);
}
