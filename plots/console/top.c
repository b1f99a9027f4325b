#include "plots/console/top.h"

#include "analysis/query/columns.h"
#include "plots/base/label.h"
#include "plots/base/text.h"

enum { VALUE_WIDTH = 11, FILE_WIDTH = 24, HEAD_LINES = 4 };

static void add_line(GString *text, const GString *line, unsigned width)
{
    g_autofree char *fitting = lp_shorten(line->str, width);
    g_string_append_printf(text, "%s\n", g_strchomp(fitting));
}

static void add_value(GString *line, double value, int decimals, const char *suffix)
{
    g_autofree char *cell =
        isnan(value) ? g_strdup("-") : g_strdup_printf("%.*f%s", decimals, value, suffix);
    g_string_append_printf(line, "%*s  ", VALUE_WIDTH, cell);
}

static gboolean has_ratio(const lp_profile *profile, const lp_ratio_rule *rule)
{
    const lp_profile_event *both[2];
    return lp_ratio_operands(profile, rule, both);
}

static void add_row(GString *line, const lp_profile *profile, const lp_table *table, unsigned row,
                    unsigned width)
{
    add_value(line, lp_table_get(table, row, "percent").number, 1, "%");
    for (const lp_ratio_rule *rule = lp_ratio_rules; rule->column; rule++)
        if (has_ratio(profile, rule))
            add_value(line, lp_table_get(table, row, rule->column).number, rule->decimals, "");
    int room = CLAMP((int)width - (int)line->len - FILE_WIDTH - 2, FILE_WIDTH / 2, 2 * FILE_WIDTH);
    const char *file = lp_table_get(table, row, "file").text;
    g_autofree char *base =
        g_path_get_basename(file ? file : lp_table_get(table, row, "module").text);
    g_autofree char *name = lp_shorten_function(lp_table_get(table, row, "function").text, room);
    g_string_append_printf(line, "%s%*s  %s", name, MAX(room - (int)lp_text_width(name), 0), "",
                           base);
}

char *lp_live_text(const lp_profile *profile, const lp_table *functions, lp_screen screen)
{
    const lp_profile_event *first = lp_profile_first(profile);
    const char *command = lp_text(((const lp_part *)profile->parts->pdata[0])->run->command).text;
    double samples = lp_table_samples(functions, first ? first->column : "");
    g_autofree char *count = lp_count_text(samples), *lost = lp_count_text(profile->lost);
    GString *text = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(command);
    add_line(text, line, screen.width);
    g_string_printf(line, "%s samples in the last %.1f s", count, screen.seconds);
    if (profile->lost > 0)
        g_string_append_printf(line, "; %s lost in all", lost);
    add_line(text, line, screen.width);
    g_string_append_c(text, '\n');
    g_string_printf(line, "%*s  ", VALUE_WIDTH, first ? first->column : "");
    for (const lp_ratio_rule *rule = lp_ratio_rules; rule->column; rule++)
        if (has_ratio(profile, rule))
            g_string_append_printf(line, "%*s  ", VALUE_WIDTH, rule->label);
    add_line(text, g_string_append(line, "function"), screen.width);
    for (unsigned row = 0; row < functions->rows->len && row + HEAD_LINES < screen.height &&
                           lp_table_get(functions, row, "percent").number > 0;
         row++) {
        add_row(g_string_truncate(line, 0), profile, functions, row, screen.width);
        add_line(text, line, screen.width);
    }
    return g_string_free(text, FALSE);
}
