#include "plots/tables/format.h"

#include "plots/tables/csv.h"
#include "plots/tables/json.h"
#include "plots/tables/markdown.h"
#include "plots/tables/quickfix.h"
#include "plots/tables/terminal.h"

/* Those of places come last. */
static const lp_format formats[] = {
    {"table", lp_terminal_write, .holds_notes = TRUE, .for_people = TRUE, .is_plain = TRUE},
    {"full", lp_terminal_write_full, .holds_notes = TRUE, .for_people = TRUE, .is_plain = TRUE,
     .is_full = TRUE},
    {"csv", lp_csv_write, .holds_notes = FALSE, .for_people = FALSE},
    {"json", lp_json_write, .holds_notes = TRUE, .for_people = FALSE},
    {"markdown", lp_markdown_write, .holds_notes = TRUE, .for_people = TRUE},
    {"quickfix", lp_quickfix_write, .of_places = TRUE},
};

static const lp_format *find(const char *name, size_t count, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        if (g_ascii_strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
        if (i > 0)
            g_string_append(known, i + 1 < count ? ", " : " or ");
        g_string_append(known, formats[i].name);
    }
    g_set_error(error, LP_PLOT_ERROR, 0, "unknown format '%s'; use %s", name, known->str);
    return NULL;
}

const lp_format *lp_format_find(const char *name, GError **error)
{
    size_t count = G_N_ELEMENTS(formats);
    while (formats[count - 1].of_places)
        count--;
    return find(name, count, error);
}

const lp_format *lp_format_find_for_code(const char *name, GError **error)
{
    return find(name, G_N_ELEMENTS(formats), error);
}
