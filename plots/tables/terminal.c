#include "plots/tables/terminal.h"

#include "plots/base/footnotes.h"
#include "plots/base/label.h"
#include "plots/base/text.h"
#include "plots/tables/cell_text.h"
#include "plots/tables/fields.h"

enum { HEADER = -1 };

/* `width` is 0 for no limit, here and below. */
static char *text_of(const lp_grid_field *field, int row, unsigned width)
{
    const char *text = row == HEADER ? field->column->name : field->texts->pdata[row];
    if (width == 0)
        return g_strdup(text);

    switch (field->column->wording) {
    case LP_CODE_NAME:
        return lp_shorten_function(text, field->width);
    case LP_CODE_PATH:
    case LP_DATA_PATH:
        return lp_shorten_middle(text, field->width);
    default:
        return lp_shorten(text, field->width);
    }
}

static void write_line(const GPtrArray *fields, int row, unsigned width, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    int start = 0, used = 0;
    for (unsigned i = 0; i < fields->len; i++) {
        const lp_grid_field *field = fields->pdata[i];
        g_autofree char *text = text_of(field, row, width);
        int own = (int)lp_text_width(text);
        int place = field->column->type == LP_TEXT ? start : start + (int)field->width - own;
        int padding = MAX(place - used, i > 0 ? LP_FIELD_GAP : 0);
        g_string_append_printf(line, "%*s%s", padding, "", text);
        used += padding + own;
        start += (int)field->width + LP_FIELD_GAP;
    }

    g_autofree char *fitting = lp_shorten(line->str, width ? width : G_MAXUINT);
    fprintf(out, "%s\n", fitting);
}

static void write_prose(const lp_table *table, const lp_cell *row, unsigned width, FILE *out)
{
    for (unsigned i = 0; i < table->columns->len; i++) {
        const lp_column *column = lp_table_column(table, i);
        if (column->role == LP_ROLE_PROSE && row[i].text) {
            g_autofree char *text = g_strdup_printf("    %s: %s", column->name, row[i].text);
            g_autofree char *lines =
                width ? lp_wrap_prose(text, MIN(width, LP_SCREEN_WIDTH)) : lp_wrap(text);
            fputs(lines, out);
        }
    }
}

/* NULL if the only row has no such figure to show. */
static char *figure_text(const lp_table *table, const char *name, const char *suffix)
{
    g_autofree char *whole = g_strconcat(name, suffix, NULL);
    int index = lp_table_find(table, whole);
    lp_cell cell = lp_table_get(table, 0, whole);
    return lp_cell_is_empty(cell) || lp_table_column(table, index)->quiet
               ? NULL
               : lp_cell_text_with_unit(lp_table_column(table, index), cell,
                                        lp_table_get(table, 0, name).number);
}

/* Totals without keys: a line for each figure. */
static void write_list(const lp_table *table, FILE *out)
{
    int name_width = 0;
    for (unsigned i = 0; i < table->columns->len; i++)
        if (!lp_column_qualifies(lp_table_column(table, i)))
            name_width = MAX(name_width, (int)strlen(lp_table_column(table, i)->name));
    for (unsigned i = 0; i < table->columns->len; i++) {
        const lp_column *column = lp_table_column(table, i);
        g_autofree char *value = figure_text(table, column->name, "");
        if (lp_column_qualifies(column) || column->quiet || !value)
            continue;
        g_autofree char *low = figure_text(table, column->name, "_low");
        g_autofree char *high = figure_text(table, column->name, "_high");
        g_autofree char *running = figure_text(table, column->name, "_running");
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "%19s  %-*s", value, name_width, column->name);
        if (low && high)
            g_string_append_printf(line, "  (%s to %s)", low, high);
        if (running)
            g_string_append_printf(line, "  running %s", running);
        fprintf(out, "%s\n", g_strchomp(line->str));
    }
}

/* Some of the values, with all keys. */
static void write_panel(const lp_table *table, const lp_fields *fields, unsigned first,
                        unsigned count, unsigned width, FILE *out)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    int room = (int)width;
    for (unsigned i = first; i < first + count; i++) {
        g_ptr_array_add(shown, fields->values->pdata[i]);
        room -= (int)((const lp_grid_field *)fields->values->pdata[i])->width + LP_FIELD_GAP;
    }
    for (unsigned i = 0; i < fields->keys->len; i++)
        g_ptr_array_add(shown, fields->keys->pdata[i]);
    if (width)
        lp_narrow_keys(fields, room);

    gboolean is_last = first + count == fields->values->len;
    write_line(shown, HEADER, width, out);
    for (unsigned row = 0; row < table->rows->len && !ferror(out); row++) {
        write_line(shown, (int)row, width, out);
        if (is_last)
            write_prose(table, table->rows->pdata[row], width, out);
    }
}

/* Values that can neither fit nor be spared go on below. Returns how many columns are hidden. */
static unsigned write_grid(const lp_table *table, unsigned width, FILE *out)
{
    g_auto(lp_fields) fields = width ? lp_fitting_fields(table, width) : lp_all_fields(table);
    unsigned first = 0;
    do {
        unsigned count = width ? lp_values_that_fit(&fields, first, width) : fields.values->len;
        if (first > 0)
            fputc('\n', out);
        write_panel(table, &fields, first, count, width, out);
        first += count;
        lp_drop_further_keys(&fields);
    } while (first < fields.values->len);
    return fields.hidden;
}

static void write_table(const lp_table *table, gboolean is_full, FILE *out)
{
    lp_footnote_options options = {.width = lp_table_width(out), .is_full = is_full};
    if (table->rows->len == 1 && table->is_list)
        write_list(table, out);
    else
        options.hidden_columns = write_grid(table, is_full ? 0 : options.width, out);
    lp_footnotes_print(table->notes, options, out);
}

void lp_terminal_write(const lp_table *table, FILE *out)
{
    write_table(table, FALSE, out);
}

void lp_terminal_write_full(const lp_table *table, FILE *out)
{
    write_table(table, TRUE, out);
}
