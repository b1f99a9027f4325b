#include "plots/figures/variables/intervals.h"

#include "plots/figures/drawing/script.h"

enum { MOST_PANELS = 8, MOST_NAMED_SERIES = 7 };

static void set_item(GString *script, const char *name, unsigned index, lp_cell value)
{
    g_autofree char *variable = g_strdup_printf("%s_%u", name, index);
    if (value.text)
        lp_script_set_text(script, variable, value.text);
    else
        lp_script_set_number(script, variable, value.number);
}

/* A count is drawn as a rate, since intervals differ in length; a clock's rate is busy CPUs. */
static gboolean add_panel(GString *script, unsigned panel, const lp_table *table,
                          const lp_column *column)
{
    const char *name = column->name;
    gboolean is_count = column->role != LP_ROLE_RATIO;
    gboolean is_clock = column->unit == LP_UNIT_NS;
    double factor = is_clock ? 1e-9 : 1, top = 0;
    for (unsigned row = 0; row < table->rows->len; row++)
        top = fmax(top, lp_number(factor * lp_table_get(table, row, name).number /
                                  (is_count ? lp_table_get(table, row, "seconds").number : 1))
                            .number);
    if (top == 0)
        return FALSE;
    g_autofree char *words = g_strdelimit(g_strdup(name), g_ascii_islower(*name) ? "_" : "", ' ');
    g_autofree char *label = g_strconcat(words, is_count ? " per second" : "", NULL);
    set_item(script, "measure", panel, lp_text(name));
    set_item(script, "label", panel, lp_text(is_clock ? "busy CPUs" : label));
    set_item(script, "factor", panel, lp_number(factor));
    set_item(script, "rate", panel, lp_number(is_count));
    set_item(script, "top", panel, lp_number(top));
    return TRUE;
}

static gboolean is_measure(const lp_column *column)
{
    return column->role == LP_ROLE_FIGURE || column->role == LP_ROLE_MISSES ||
           column->role == LP_ROLE_RATIO;
}

/* Ratios and metrics say most, so they come first. */
static unsigned add_panels(GString *script, const lp_table *table)
{
    unsigned panels = 0;
    for (gboolean counts = FALSE; counts <= TRUE; counts++)
        for (unsigned i = 0; i < table->columns->len && panels < MOST_PANELS; i++) {
            const lp_column *column = lp_table_column(table, i);
            if (is_measure(column) && (column->role != LP_ROLE_RATIO) == counts)
                panels += add_panel(script, panels + 1, table, column);
        }
    return panels;
}

static gboolean varies(const lp_table *table, unsigned column)
{
    const lp_cell *first = table->rows->pdata[0];
    for (unsigned row = 1; row < table->rows->len; row++) {
        lp_cell cell = ((const lp_cell *)table->rows->pdata[row])[column];
        if (cell.text != first[column].text ||
            fmax(cell.number, -1) != fmax(first[column].number, -1))
            return TRUE;
    }
    return FALSE;
}

static void set_series(GString *script, unsigned number, const GPtrArray *keys, lp_cell values)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (unsigned i = 0; i < keys->len; i++)
        g_string_append_printf(name, "%s ", (const char *)keys->pdata[i]);
    g_string_append(name, values.text ? values.text : "");

    g_autofree char *variable = g_strdup_printf("name_%u", number);
    lp_set_shortened(script, variable, name->str, LP_EVENT_WIDTH);
    set_item(script, "series", number, values);
}

/* A series is a combination of the keys that vary, other than time. */
static void add_series(GString *script, const lp_table *table)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (unsigned i = 0; i < table->columns->len; i++) {
        const lp_column *column = lp_table_column(table, i);
        if (lp_column_is_key(column) && !g_str_equal(column->name, "time") && varies(table, i))
            g_ptr_array_add(keys, (void *)column->name);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned row = 0; row < table->rows->len; row++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (unsigned i = 0; i < keys->len; i++) {
            lp_cell cell = lp_table_get(table, row, keys->pdata[i]);
            g_autofree char *number = g_strdup_printf("%.0f", cell.number);
            g_string_append_printf(name, "%s%s", i ? " " : "",
                                   cell.text            ? cell.text
                                   : isnan(cell.number) ? ""
                                                        : number);
        }
        lp_cell text = lp_text(name->str);
        if (g_hash_table_add(seen, (void *)text.text) &&
            g_hash_table_size(seen) <= MOST_NAMED_SERIES)
            set_series(script, g_hash_table_size(seen), keys, text);
    }
    g_ptr_array_add(keys, NULL);
    g_autofree char *list = g_strjoinv(" ", (char **)keys->pdata);
    lp_script_set_text(script, "keys", list);
    lp_script_set_number(script, "series", g_hash_table_size(seen));
}

/* The least distance between two rows' times. Their `seconds` leave out pauses. */
static double interval_of(const lp_table *table, double duration)
{
    double least = duration;
    for (unsigned row = 1; row < table->rows->len; row++) {
        double distance = fabs(lp_table_get(table, row, "time").number -
                               lp_table_get(table, row - 1, "time").number);
        if (distance > 0)
            least = fmin(least, distance);
    }
    return least;
}

gboolean lp_preamble_intervals(GString *script, G_GNUC_UNUSED const lp_report *report,
                               const lp_table *table)
{
    double duration = 0;
    for (unsigned row = 0; row < table->rows->len; row++)
        duration = fmax(duration, lp_table_get(table, row, "time").number +
                                      lp_table_get(table, row, "seconds").number);
    if (duration == 0)
        return FALSE;
    unsigned panels = add_panels(script, table);
    add_series(script, table);
    lp_script_set_number(script, "panels", panels);
    lp_script_set_number(script, "duration", duration);
    lp_script_set_number(script, "interval", interval_of(table, duration));
    lp_script_set_number(script, "count", table->rows->len);
    return panels > 0;
}
