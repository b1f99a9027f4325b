#include "plots/figures/drawing/script.h"

#include "plots/base/assets.h"
#include "plots/base/label.h"
#include "plots/base/text.h"

#define WORD_JOINER "\u2060"

static char *keep_end(const char *text, unsigned width)
{
    if (lp_text_width(text) <= width)
        return g_strdup(text);
    while (lp_text_width(text) >= width)
        text = g_utf8_next_char(text);
    return g_strconcat("…", text, NULL);
}

/* How the text of a column becomes a label. */
static const struct {
    const char *column;
    char *(*shorten)(const char *text, unsigned width);
    unsigned width;
    gboolean path; /* the script takes the base name */
} labels[] = {
    {"function", lp_shorten_function, 48, FALSE},
    {"file", lp_shorten_path, 36, TRUE},
    {"loop", lp_shorten_path, 36, TRUE},
    {"module", lp_shorten_path, 36, TRUE},
    {"host", lp_shorten, 255, FALSE},
    {"path", keep_end, 48, FALSE},
    {"data", lp_shorten, 36, FALSE},
    {"script_function", lp_shorten, 48, FALSE},
    {"script_file", lp_shorten_path, 36, TRUE},
};

/* gnuplot copies "&#x" and "]]>" to SVG as they are, which is not XML, and version 6 expands
 * "\U+"; an invisible character splits them. XML has no way to write control characters, U+FFFE or
 * U+FFFF. */
static char *drawable(const char *bytes)
{
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    GString *drawn = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        gboolean allowed = !g_unichar_iscntrl(character) && (character | 1) != 0xffff;
        g_string_append_unichar(drawn, allowed ? character : ' ');
        if (g_str_has_prefix(at, "&#x") || g_str_has_prefix(at, "]]>") ||
            g_str_has_prefix(at, "\\U+"))
            g_string_append(drawn, WORD_JOINER);
    }
    return g_string_free(drawn, FALSE);
}

void lp_script_set_text(GString *script, const char *variable, const char *text)
{
    g_autofree char *drawn = drawable(text ? text : "");
    g_auto(GStrv) pieces = g_strsplit(drawn, "'", -1);
    /* gnuplot loses track of doubled apostrophes when they start a string or follow each other. */
    g_autofree char *quoted = g_strjoinv("'.\"\\047\".'", pieces);
    g_string_append_printf(script, "%s = '%s'\n", variable, quoted);
}

void lp_script_set_number(GString *script, const char *variable, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE] = "NaN";
    /* Nine digits, because larger integers overflow in gnuplot 5.2. */
    if (isfinite(number))
        g_ascii_formatd(digits, sizeof digits, "%.9g", number);
    g_string_append_printf(script, "%s = %s\n", variable, digits);
}

/* Even between quotes, gnuplot ends a text at a comma or a quote and expands backslashes. It also
 * drops leading spaces, and would show the apostrophe that guards against formulas. */
static gboolean reads_intact(const char *text)
{
    g_autofree char *drawn = drawable(text);
    return !strpbrk(text, ",\"\\") && !strchr(" =+-@", *text) && g_str_equal(drawn, text);
}

/* After a doubled quote, gnuplot takes the next comma for the start of a column. */
static gboolean keeps_its_columns(const lp_cell *row, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (row[i].text && strpbrk(row[i].text, "\"\\"))
            return FALSE;
    return TRUE;
}

static void restate_text(GString *script, const char *variable, const char *column,
                         const char *text, gboolean always)
{
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        if (!g_str_equal(column, labels[i].column))
            continue;
        g_autofree char *label = labels[i].shorten(text, labels[i].width);
        const char *slash = labels[i].path ? strrchr(text, '/') : NULL;
        if (always || (*text && !reads_intact(text)) ||
            !g_str_equal(label, slash ? slash + 1 : text))
            lp_script_set_text(script, variable, label);
    }
}

void lp_script_restate_row(GString *script, const lp_table *table, unsigned row)
{
    const lp_cell *cells = table->rows->pdata[row];
    gboolean whole = !keeps_its_columns(cells, table->columns->len);
    size_t length = script->len;
    for (unsigned i = 0; i < table->columns->len; i++) {
        const lp_column *column = lp_table_column(table, i);
        if (!whole && !cells[i].text)
            continue;
        g_autofree char *variable = g_strdup_printf("cell_%u_%s", row, column->name);
        g_strcanon(variable, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
        if (column->type == LP_TEXT)
            restate_text(script, variable, column->name, cells[i].text ? cells[i].text : "", whole);
        else
            lp_script_set_number(script, variable, cells[i].number);
    }
    if (script->len > length)
        g_string_append_printf(script, "restated = restated.'%u '\n", row);
}

void lp_script_append_file(GString *script, const char *name)
{
    g_auto(GStrv) lines = g_strsplit(lp_asset_text(name), "\n", -1);
    for (char **line = lines; line[0] && line[1]; line++) {
        const char *command = *line + strspn(*line, " ");
        if (g_str_has_prefix(command, "load '")) {
            g_auto(GStrv) words = g_strsplit(command, "'", -1);
            lp_script_append_file(script, words[1]);
        } else {
            g_string_append_printf(script, "%s\n", *line);
        }
    }
}
