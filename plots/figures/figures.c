#include "plots/figures/figures.h"

#include "plots/figures/drawing/drawings.h"
#include "plots/figures/drawing/script.h"
#include "plots/figures/variables/intervals.h"
#include "plots/figures/variables/topics.h"

static gboolean should_ask(const lp_figure *figure, const lp_summary *summary)
{
    gboolean asks = figure->ask || figure->query.by;
    return asks && (!figure->applies || figure->applies(summary));
}

gboolean lp_figures_ask(const lp_figure *catalog, lp_report *report, GError **error)
{
    for (const lp_figure *figure = catalog; figure->name; figure++) {
        if (!should_ask(figure, report->summary))
            continue;

        lp_table *table = figure->ask ? figure->ask(report->summary, error)
                                      : lp_query_run(report->question, &figure->query, error);
        if (!table)
            return FALSE;
        lp_report_take(report, figure->name, table);
    }
    return TRUE;
}

/* NULL if there is nothing to draw. */
static char *variables_of(const lp_figure *figure, const lp_report *report)
{
    const lp_table *table = lp_report_table(report, lp_figure_table_name(figure));
    if (!table || !figure->variables)
        return NULL;

    g_autoptr(GString) variables = g_string_new(NULL);
    lp_preamble_common(variables, report);
    if (figure->caption)
        lp_script_set_text(variables, "heading", figure->caption);
    if (!figure->variables(variables, report, table))
        return NULL;
    return g_strdup(variables->str);
}

static gboolean write_figure(lp_drawings *drawings, lp_destination *to, const lp_figure *figure,
                             const lp_report *report, GError **error)
{
    const lp_table *own_table = lp_report_table(report, figure->name);
    if (own_table && !lp_drawings_add_table(drawings, figure->name, own_table, error))
        return FALSE;

    g_autofree char *variables = variables_of(figure, report);
    if (!variables)
        return TRUE;
    const char *csv = lp_destination_name(to, lp_figure_table_name(figure), "csv");
    return lp_drawings_add_script(drawings,
                                  (lp_drawing){figure->name, csv, variables, figure->name}, error);
}

static gboolean write_topic(lp_drawings *drawings, lp_destination *to, const lp_topic *topic,
                            const lp_report *report, GError **error)
{
    const char *name = topic->kind->name;
    if (!lp_drawings_add_table(drawings, name, topic->table, error))
        return FALSE;

    g_autoptr(GString) variables = g_string_new(NULL);
    lp_preamble_common(variables, report);
    if (!lp_preamble_topic(variables, topic))
        return TRUE;
    const char *csv = lp_destination_name(to, name, "csv");
    return lp_drawings_add_script(drawings, (lp_drawing){name, csv, variables->str, "topic"},
                                  error);
}

gboolean lp_figures_write(const lp_figure *catalog, const lp_report *report, lp_destination *to,
                          GPtrArray *warnings, GError **error)
{
    g_autoptr(lp_drawings) drawings = lp_drawings_new(to);
    for (const lp_figure *figure = catalog; figure->name; figure++)
        if (!write_figure(drawings, to, figure, report, error))
            return FALSE;
    for (unsigned i = 0; report->topics && i < report->topics->len; i++)
        if (!write_topic(drawings, to, &g_array_index(report->topics, lp_topic, i), report, error))
            return FALSE;

    lp_drawings_render(drawings, warnings);
    return TRUE;
}

gboolean lp_figures_write_series(const lp_report *report, const char *name, const char *csv,
                                 lp_destination *to, GPtrArray *warnings, GError **error)
{
    const lp_figure series = {
        .name = "intervals", .reads = "counts", .variables = lp_preamble_intervals};
    g_autofree char *variables = variables_of(&series, report);
    if (!variables)
        return TRUE;

    g_autoptr(lp_drawings) drawings = lp_drawings_new(to);
    if (!lp_destination_lend(to, csv, error) ||
        !lp_drawings_add_script(drawings, (lp_drawing){name, csv, variables, series.name}, error))
        return FALSE;
    lp_drawings_render(drawings, warnings);
    return TRUE;
}

gboolean lp_figure_write(const char *name, const lp_table *table, const char *variables,
                         lp_destination *to, GPtrArray *warnings, GError **error)
{
    g_autoptr(lp_drawings) drawings = lp_drawings_new(to);
    if (!lp_drawings_add_table(drawings, name, table, error))
        return FALSE;
    if (!variables)
        return TRUE;

    const char *csv = lp_destination_name(to, name, "csv");
    if (!lp_drawings_add_script(drawings, (lp_drawing){name, csv, variables, name}, error))
        return FALSE;
    lp_drawings_render(drawings, warnings);
    return TRUE;
}

void lp_figures_remove(const char *dir)
{
    lp_destination_remove_own(dir, LP_REPORT_SET);
}
