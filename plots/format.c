#include "plots/format.h"

#include "plots/csv.h"
#include "plots/json.h"
#include "plots/terminal.h"

static const lp_format formats[] = {
    {"table", lp_terminal_write, .holds_notes = TRUE, .for_people = TRUE},
    {"csv", lp_csv_write, .holds_notes = FALSE, .for_people = FALSE},
    {"json", lp_json_write, .holds_notes = TRUE, .for_people = FALSE},
};

const lp_format *lp_format_find(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
        if (i > 0)
            g_string_append(known, i + 1 < G_N_ELEMENTS(formats) ? ", " : " or ");
        g_string_append(known, formats[i].name);
    }
    g_set_error(error, LP_PLOT_ERROR, 0, "unknown format '%s'; use %s", name, known->str);
    return NULL;
}
