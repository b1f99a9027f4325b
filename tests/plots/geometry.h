/* Finds what keeps an SVG file of gnuplot's from being read: text that leaves the page or is
 * printed over other text, and panels with axes but no data. */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct {
    char *text;
    double left, top, right, bottom;
} text_box;

typedef struct {
    double width, height;
    GArray *boxes;
    GString *faults;

    /* The text that comes next. */
    double x, y, size;
    double anchor; /* the share of it that is before x */
    gboolean is_bold, is_monospace, is_upright;

    unsigned depth, plot_depth; /* of elements; that of the open plot, or 0 */
    char panel[8];              /* the letters that end the IDs of its plots */
    gboolean has_data, has_axes;
} geometry;

/* In hundredths of the size, for the widest font that usually stands in for Arial: DejaVu Sans. */
static inline double advance_of(gunichar letter, const geometry *g)
{
    static const unsigned char plain[] = {
        32, 40, 46, 84, 64, 95, 78, 27, 39, 39, 50, 84, 32, 36,  32, 34, 64, 64, 64,
        64, 64, 64, 64, 64, 64, 64, 34, 34, 84, 84, 84, 53, 100, 68, 69, 70, 77, 63,
        58, 77, 75, 29, 29, 66, 56, 86, 75, 79, 60, 79, 69, 63,  61, 73, 68, 99, 69,
        61, 69, 39, 34, 39, 84, 50, 50, 61, 63, 55, 63, 62, 35,  63, 63, 28, 28, 58,
        28, 97, 63, 61, 63, 63, 41, 52, 39, 63, 59, 82, 59, 59,  52, 64, 34, 64, 84};
    static const unsigned char bold[] = {
        35, 46,  52, 84, 70, 100, 87, 31,  46, 46, 52, 84, 38, 42,  38, 37, 70, 70,  70,
        70, 70,  70, 70, 70, 70,  70, 40,  40, 84, 84, 84, 58, 100, 77, 76, 73, 83,  68,
        68, 82,  84, 37, 37, 77,  64, 100, 84, 85, 73, 85, 77, 72,  68, 81, 77, 110, 77,
        72, 73,  46, 37, 46, 84,  50, 50,  67, 72, 59, 72, 68, 44,  72, 71, 34, 34,  67,
        34, 104, 71, 69, 72, 72,  49, 60,  48, 71, 65, 92, 65, 65,  58, 71, 37, 71,  84};

    if (g_unichar_iszerowidth(letter))
        return 0;
    if (g->is_monospace)
        return g_unichar_iswide(letter) ? 120 : 60.2;
    if (letter >= ' ' && letter <= '~')
        return (g->is_bold ? bold : plain)[letter - ' '];
    return g_unichar_iswide(letter) || letter == 0x2026 ? 100 : 64;
}

static inline const char *attribute_of(const char **names, const char **values, const char *name)
{
    for (size_t i = 0; names[i]; i++)
        if (g_str_equal(names[i], name))
            return values[i];
    return "";
}

static inline void begin_text(geometry *g, const char **names, const char **values)
{
    const char *transform = attribute_of(names, values, "transform");
    const char *anchor = attribute_of(names, values, "text-anchor");
    char *comma;
    g->x = g_ascii_strtod(transform + strlen("translate("), &comma);
    g->y = g_ascii_strtod(comma + 1, NULL);
    g->is_upright = !strstr(transform, "rotate");

    g->size = g_ascii_strtod(attribute_of(names, values, "font-size"), NULL);
    g->anchor = g_str_equal(anchor, "end") + 0.5 * g_str_equal(anchor, "middle");
    g->is_bold = g_str_equal(attribute_of(names, values, "font-weight"), "bold");
    g->is_monospace = g_str_equal(attribute_of(names, values, "font-family"), "monospace");
}

static inline void end_panel(geometry *g)
{
    if (*g->panel && g->has_axes && !g->has_data)
        g_string_append_printf(g->faults, "panel %s is empty; ", g->panel);
}

static inline void begin_plot(geometry *g, const char *id)
{
    const char *panel = id + strspn(id, "0123456789");
    g->plot_depth = g->depth;
    if (g_str_equal(panel, g->panel))
        return;

    end_panel(g);
    g_strlcpy(g->panel, panel, sizeof g->panel);
    g->has_data = g->has_axes = FALSE;
}

static inline void enter_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
                                 const char **names, const char **values, void *data,
                                 G_GNUC_UNUSED GError **error)
{
    geometry *g = data;
    const char *id = attribute_of(names, values, "id");
    g->depth++;

    if (g_str_equal(element, "svg")) {
        g->width = g_ascii_strtod(attribute_of(names, values, "width"), NULL);
        g->height = g_ascii_strtod(attribute_of(names, values, "height"), NULL);
    } else if (*attribute_of(names, values, "text-anchor")) {
        begin_text(g, names, values);
    } else if (g_str_has_prefix(id, "gnuplot_plot_")) {
        begin_plot(g, id + strlen("gnuplot_plot_"));
    } else if (g->plot_depth) {
        g->has_data |= g_str_equal(element, "polygon") || g_str_equal(element, "use");
    } else {
        /* gnuplot draws a panel's axes after its plots. */
        g->has_axes |= g_str_equal(element, "path");
    }
}

static inline void leave_element(G_GNUC_UNUSED GMarkupParseContext *context,
                                 G_GNUC_UNUSED const char *element, void *data,
                                 G_GNUC_UNUSED GError **error)
{
    geometry *g = data;
    if (g->depth-- == g->plot_depth)
        g->plot_depth = 0;
}

static inline void place_text(GMarkupParseContext *context, const char *text, gsize length,
                              void *data, G_GNUC_UNUSED GError **error)
{
    geometry *g = data;
    const char *element = g_markup_parse_context_get_element(context);
    g_autofree char *shown = g_strstrip(g_strndup(text, length));
    if (!g_str_equal(element, "text") && !g_str_equal(element, "tspan"))
        return;

    double wide = 0;
    for (const char *at = shown; *at; at = g_utf8_next_char(at))
        wide += advance_of(g_utf8_get_char(at), g) * g->size / 100;
    if (wide == 0)
        return;

    double before = g->anchor * wide, after = wide - before;
    double ascent = 0.76 * g->size, descent = 0.2 * g->size;
    text_box box = {NULL, g->x - before, g->y - ascent, g->x + after, g->y + descent};
    if (!g->is_upright)
        box = (text_box){NULL, g->x - ascent, g->y - after, g->x + descent, g->y + before};
    box.text = g_steal_pointer(&shown);
    g_array_append_val(g->boxes, box);
}

static inline void judge_box(geometry *g, unsigned index)
{
    const text_box *a = &g_array_index(g->boxes, text_box, index);
    if (a->left < 0 || a->top < 0 || a->right > g->width || a->bottom > g->height)
        g_string_append_printf(g->faults, "\"%s\" is clipped; ", a->text);

    for (const text_box *b = a - index; b < a; b++) {
        gboolean share_columns = MAX(a->left, b->left) < MIN(a->right, b->right);
        gboolean share_rows = MAX(a->top, b->top) < MIN(a->bottom, b->bottom);
        if (share_columns && share_rows)
            g_string_append_printf(g->faults, "\"%s\" is printed over \"%s\"; ", a->text, b->text);
    }
}

/* Empty if there is none. */
static inline char *faults_of_geometry(const char *svg)
{
    static const GMarkupParser parser = {enter_element, leave_element, place_text, NULL, NULL};
    g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(text_box));
    geometry g = {.boxes = boxes, .faults = g_string_new(NULL)};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &g, NULL);
    if (!g_markup_parse_context_parse(context, svg, -1, NULL) || boxes->len == 0)
        g_string_append(g.faults, "it is no drawing; ");
    end_panel(&g);

    for (unsigned i = 0; i < boxes->len; i++)
        judge_box(&g, i);
    for (unsigned i = 0; i < boxes->len; i++)
        g_free(g_array_index(boxes, text_box, i).text);
    return g_string_free(g.faults, FALSE);
}
