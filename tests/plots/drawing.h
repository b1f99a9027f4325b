/* What an SVG file of gnuplot's shows. */
#pragma once

#include "tests/plots/geometry.h"
#include "tests/unit.h"

#include <string.h>

typedef struct {
    GString *text;  /* each piece of text between bars: "|one|two|" */
    GArray *widths; /* of each bar, in the order drawn */
    unsigned points;
} drawing;

static inline void drawing_free(drawing *seen)
{
    g_string_free(seen->text, TRUE);
    g_array_unref(seen->widths);
    g_free(seen);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(drawing, drawing_free)

/* From "x,y x,y …". */
static inline double width_of(const char *corners)
{
    double least = G_MAXDOUBLE, most = 0;
    for (const char *at = corners; at && strchr(at, ','); at = strchr(strchr(at, ','), ' ')) {
        least = MIN(least, g_ascii_strtod(at, NULL));
        most = MAX(most, g_ascii_strtod(at, NULL));
    }
    return most - least;
}

static inline void see_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
                               const char **names, const char **values, void *data,
                               G_GNUC_UNUSED GError **error)
{
    drawing *seen = data;
    gboolean coloured = FALSE;
    for (size_t i = 0; names[i]; i++) {
        /* The bars are blue, sky blue, red and green. */
        coloured |= g_regex_match_simple("114, 178|180, 233|193,  39|158, 115", values[i], 0, 0);
        if (coloured && g_str_equal(element, "polygon") && g_str_equal(names[i], "points")) {
            double width = width_of(values[i]);
            g_array_append_val(seen->widths, width);
        }
        seen->points += g_str_equal(element, "use") && g_str_equal(values[i], "#gpPt6");
    }
}

static inline void see_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text,
                            gsize length, void *data, G_GNUC_UNUSED GError **error)
{
    g_autofree char *piece = g_strndup(text, length);
    g_auto(GStrv) visible = g_strsplit(g_strstrip(piece), "\u2060", -1);
    g_autofree char *joined = g_strjoinv("", visible);
    if (*joined)
        g_string_append_printf(((drawing *)data)->text, "%s|", joined);
}

/* Fails the test unless the file is well-formed, and can be read as geometry.h has it. */
static inline drawing *drawing_read(const char *dir, const char *name)
{
    static const GMarkupParser parser = {.start_element = see_element, .text = see_text};
    drawing *seen = g_new(drawing, 1);
    *seen = (drawing){g_string_new("|"), g_array_new(FALSE, FALSE, sizeof(double)), 0};
    g_autofree char *path = g_build_filename(dir, name, NULL), *xml = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, seen, NULL);
    gboolean parsed = g_file_get_contents(path, &xml, NULL, &error) &&
                      g_markup_parse_context_parse(context, xml, -1, &error) &&
                      g_markup_parse_context_end_parse(context, &error);
    CHECK(parsed, "%s: %s", name, error ? error->message : "");
    CHECK(!xml || !strstr(xml, "]]>"), "%s holds \"]]>\", which XML forbids", name);

    g_autofree char *faults = faults_of_geometry(parsed ? xml : "");
    CHECK(!*faults, "%s: %s", name, faults);
    return seen;
}
