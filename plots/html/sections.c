#include "plots/html/sections.h"

#include "plots/html/data.h"

enum { MOST_ROWS = 1000 };

/* The page draws these itself, so that they fit its width and lead to the source. */
static const char *const own_views[] = {"efficiency", "roofline", "mpi_matrix", NULL};

static json_t *image_of(const lp_figure *figure, lp_destination *to)
{
    if (!figure->variables)
        return json_null();

    const char *name = lp_destination_name(to, figure->name, "svg");
    g_autofree char *path = g_build_filename(lp_destination_draft(to), name, NULL);
    g_autofree char *svg = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &svg, &size, NULL))
        return json_null();

    g_autofree char *encoded = g_base64_encode((const unsigned char *)svg, size);
    return json_sprintf("data:image/svg+xml;base64,%s", encoded);
}

json_t *lp_html_figures(const lp_figure *catalog, const lp_report *report, lp_destination *to)
{
    json_t *sections = json_array();
    for (const lp_figure *figure = catalog; figure->name; figure++) {
        const char *csv = lp_figure_table_name(figure);
        const lp_table *table = lp_report_table(report, csv);
        if (!figure->caption || !table || table->rows->len == 0)
            continue;
        if (g_strv_contains(own_views, figure->name))
            continue;

        json_array_append_new(sections,
                              json_pack("{s:s, s:s, s:o, s:s, s:o}", "name", figure->name,
                                        "caption", figure->caption, "image", image_of(figure, to),
                                        "csv", csv, "table", lp_html_table(table, MOST_ROWS)));
    }
    return sections;
}
