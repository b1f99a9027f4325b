#include "plots/export/export.h"

#include "plots/tables/format.h"

static const lp_export_format formats[] = {
    {.name = "folded", .write = lp_export_folded, .needs_stacks = TRUE},
    {.name = "flamegraph", .write = lp_export_flamegraph, .needs_stacks = TRUE},
    {.name = "callgraph", .write = lp_export_callgraph, .needs_stacks = TRUE},
    {.name = "pprof", .write = lp_export_pprof, .needs_no_tree = TRUE, .is_binary = TRUE},
    {.name = "trace", .write = lp_export_trace},
    {.name = "callgrind", .write = lp_export_callgrind, .by_line = TRUE},
};

const lp_export_format *lp_export_format_find(const char *name, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(name ? name : ""));
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(formats[i].name, bare) == 0)
            return &formats[i];
        g_string_append_printf(all, "%s%s", i ? ", " : "", formats[i].name);
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--format takes one of %s",
                all->str);
    return NULL;
}

GBytes *lp_export_bytes(lp_exporter *write, const lp_export *export, GError **error)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&bytes, &size);
    gboolean made = write(export, memory, error);
    gboolean fits = !ferror(memory);
    fclose(memory);

    if (made && !fits)
        g_set_error(error, LP_PLOT_ERROR, 0, "there is not enough memory for the export");
    return made && fits ? g_bytes_new_take(g_steal_pointer(&bytes), size) : NULL;
}

lp_tree_view lp_tree_view_of(const lp_table *tree)
{
    return (lp_tree_view){tree,
                          lp_table_find(tree, "parent"),
                          lp_table_find(tree, "function"),
                          lp_table_find(tree, "file"),
                          lp_table_find(tree, "line"),
                          lp_table_find(tree, "module")};
}

int lp_tree_column(const lp_table *tree, const lp_profile_event *event, gboolean inclusive)
{
    g_autofree char *name = g_strconcat(event->column, inclusive ? "_inclusive" : "", NULL);
    return lp_table_find(tree, name);
}

GPtrArray *lp_export_events(const lp_export *export)
{
    GPtrArray *events = g_ptr_array_new();
    g_ptr_array_add(events, (void *)export->event);
    for (unsigned i = 0; i < export->profile->events->len; i++) {
        lp_profile_event *event = export->profile->events->pdata[i];
        if (event != export->event && !event->missing && !event->formula && !event->is_peak &&
            !(event->traits & LP_OVERLAPPING) && lp_tree_column(export->tree, event, FALSE) >= 0)
            g_ptr_array_add(events, event);
    }
    return events;
}

gboolean lp_export_folded(const lp_export *export, FILE *out, GError **error G_GNUC_UNUSED)
{
    lp_tree_view view = lp_tree_view_of(export->tree);
    int self = lp_tree_column(export->tree, export->event, FALSE);
    g_autoptr(GString) path = g_string_new(NULL);
    g_autofree size_t *lengths = g_new(size_t, export->tree->rows->len + 1);
    for (unsigned row = 0; row < export->tree->rows->len; row++) {
        int parent = lp_tree_parent(&view, row);
        g_string_append(g_string_truncate(path, parent < 0 ? 0 : lengths[parent]),
                        parent < 0 ? "" : ";");
        size_t start = path->len;
        g_string_append(path, lp_tree_cell(&view, row, view.function).text);
        g_strdelimit(path->str + start, ";", ':');
        lengths[row] = path->len;
        if (lp_tree_cell(&view, row, self).number > 0)
            fprintf(out, "%s %.0f\n", path->str, lp_tree_cell(&view, row, self).number);
    }
    return TRUE;
}
