#include "plots/tables/terminal.h"

#include "plots/base/text.h"

#include <sys/ioctl.h>

/* A longer key is written whole, but moves only the rest of its own row. */
enum { WIDEST_ALIGNED_KEY = 48, GAP = 2 };

typedef struct {
    unsigned index, width;
} field;

char *lp_cell_text(const lp_column *column, lp_cell cell)
{
    if (cell.text || lp_cell_is_empty(cell))
        return g_strdup(cell.text ? cell.text : "-");
    gboolean is_whole =
        column->type == LP_INTEGER || (column->type == LP_REAL && column->decimals == 0);
    if (is_whole && !lp_column_is_key(column) && column->role != LP_ROLE_IDENTITY)
        return lp_count_text(cell.number);
    GString *text = g_string_new(NULL);
    int decimals = column->type == LP_REAL ? column->decimals : 0;
    /* A small metric must not look like none. */
    if (decimals >= 3 && cell.number != 0 && fabs(cell.number) < 0.0005 &&
        column->unit != LP_UNIT_SECONDS)
        decimals = MIN(1 - (int)floor(log10(fabs(cell.number))), 15);
    lp_append_fixed(text, cell.number, decimals);
    return g_string_free(text, FALSE);
}

static void add_field(GArray *fields, const lp_table *table, unsigned index)
{
    const lp_column *column = lp_table_column(table, index);
    field added = {index, lp_text_width(column->name)};
    gboolean shown = !column->detail;
    for (unsigned i = 0; i < table->rows->len; i++) {
        lp_cell cell = ((const lp_cell *)table->rows->pdata[i])[index];
        if (lp_cell_is_empty(cell))
            continue;
        g_autofree char *text = lp_cell_text(column, cell);
        unsigned width = lp_text_width(text);
        if (!lp_column_is_key(column) || width <= WIDEST_ALIGNED_KEY)
            added.width = MAX(added.width, width);
        shown = TRUE;
    }
    if (shown && !column->quiet && column->role != LP_ROLE_PROSE)
        g_array_append_val(fields, added);
}

/* `row` is NULL for the header. */
static void write_line(const lp_table *table, const GArray *fields, const lp_cell *row, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    int start = 0, used = 0;
    for (unsigned i = 0; i < fields->len; i++) {
        field own = g_array_index(fields, field, i);
        const lp_column *column = lp_table_column(table, own.index);
        g_autofree char *text = row ? lp_cell_text(column, row[own.index]) : g_strdup(column->name);
        int width = (int)lp_text_width(text);
        int place = column->type == LP_TEXT ? start : start + (int)own.width - width;
        int padding = MAX(place - used, i > 0 ? GAP : 0);
        g_string_append_printf(line, "%*s%s", padding, "", text);
        used += padding + width;
        start += (int)own.width + GAP;
    }
    fputs(g_string_append_c(line, '\n')->str, out);
}

static void write_prose(const lp_table *table, const lp_cell *row, FILE *out)
{
    for (unsigned i = 0; i < table->columns->len; i++) {
        const lp_column *column = lp_table_column(table, i);
        if (column->role == LP_ROLE_PROSE && row[i].text) {
            g_autofree char *text = g_strdup_printf("    %s: %s", column->name, row[i].text);
            lp_print_wrapped(out, text);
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
               : lp_cell_text(lp_table_column(table, index), cell);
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
        if (lp_column_qualifies(column) || column->quiet || (!value && column->detail))
            continue;
        g_autofree char *low = figure_text(table, column->name, "_low");
        g_autofree char *high = figure_text(table, column->name, "_high");
        g_autofree char *running = figure_text(table, column->name, "_running");
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "%19s  %-*s", value ? value : "-", name_width, column->name);
        if (low && high)
            g_string_append_printf(line, "  (%s to %s)", low, high);
        if (running)
            g_string_append_printf(line, "  running %s", running);
        fprintf(out, "%s\n", g_strchomp(line->str));
    }
}

/* How soon a value goes where there is no room. */
typedef enum { EMPTY, ZERO, SAMPLES, INCLUSIVE, COUNT, INTERVAL, TELLING, FIGURE, NEEDED } worth;

/* What is simulated is exact, and cycles from a model have the noise of the time beside them. */
static gboolean only_repeats(const lp_column *column)
{
    gboolean is_modelled_cycles =
        column->provenance == LP_BY_MODEL && column->unit == LP_UNIT_CYCLES;
    return column->detail && (column->provenance == LP_BY_SIMULATION || is_modelled_cycles);
}

static worth worth_of(const lp_table *table, unsigned index)
{
    const lp_column *column = lp_table_column(table, index);
    if (lp_column_is_key(column) || column->is_asked_for || column->role == LP_ROLE_SHARE)
        return NEEDED;
    gboolean has_any = FALSE, has_more = FALSE;
    for (unsigned i = 0; i < table->rows->len; i++) {
        lp_cell cell = ((const lp_cell *)table->rows->pdata[i])[index];
        has_any |= !lp_cell_is_empty(cell);
        has_more |= cell.text || fabs(cell.number) > 0;
    }
    if (!has_any)
        return EMPTY;
    if (!has_more || only_repeats(column))
        return ZERO;

    if (column->is_telling)
        return column->type == LP_TEXT ? NEEDED : TELLING;
    if (column->role == LP_ROLE_SAMPLES)
        return SAMPLES;
    if (column->detail)
        return column->is_inclusive ? INCLUSIVE : INTERVAL;

    /* Only a table with shares has something to stand in for its counts. */
    if (lp_table_find_role(table, LP_ROLE_SHARE) < 0 ||
        lp_table_find_role(table, LP_ROLE_SPREAD) >= 0)
        return NEEDED;
    return column->type != LP_TEXT && (column->type == LP_INTEGER || column->decimals == 0)
               ? COUNT
               : FIGURE;
}

static unsigned width_of_values(const lp_table *table, const GArray *fields)
{
    unsigned width = 0;
    for (unsigned i = 0; i < fields->len; i++)
        if (!lp_column_is_key(lp_table_column(table, g_array_index(fields, field, i).index)))
            width += g_array_index(fields, field, i).width + GAP;
    return width;
}

static gboolean has_telling_figures(const lp_table *table)
{
    for (unsigned i = 0; i < table->columns->len; i++)
        if (lp_table_column(table, i)->is_telling && worth_of(table, i) == TELLING)
            return TRUE;
    return FALSE;
}

/* On a terminal the keys must stay in sight. Returns how many columns that has cost. */
static unsigned fit(const lp_table *table, GArray *fields, FILE *out)
{
    enum { ROOM_FOR_KEYS = 60, LEAST_ROOM_FOR_KEYS = 24 };
    struct winsize size = {0};
    unsigned all = fields->len;
    ioctl(fileno(out), TIOCGWINSZ, &size);

    /* From this kind on, values may crowd the keys. */
    worth crowding = has_telling_figures(table) ? FIGURE : COUNT;
    for (worth kind = EMPTY; size.ws_col && table->rows->len && kind < NEEDED; kind++) {
        unsigned room = kind < crowding ? ROOM_FOR_KEYS : LEAST_ROOM_FOR_KEYS;
        gboolean goes = width_of_values(table, fields) + room > size.ws_col;
        /* Counts go one by one from the left, as those of the probes that were asked for come
         * last; figures from the right; the others all at once. */
        for (unsigned kept = 0; goes && kept < fields->len;) {
            unsigned i = kind == COUNT ? kept : fields->len - 1 - kept;
            if (worth_of(table, g_array_index(fields, field, i).index) == kind)
                g_array_remove_index(fields, i);
            else
                kept++;
            if (kind == COUNT || kind >= TELLING)
                goes = width_of_values(table, fields) + room > size.ws_col;
        }
    }
    return all - fields->len;
}

static void write_grid(const lp_table *table, FILE *out)
{
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(field));
    for (unsigned i = 0; i < table->columns->len; i++)
        if (!lp_column_is_key(lp_table_column(table, i)))
            add_field(fields, table, i);
    for (unsigned i = 0; i < table->columns->len; i++)
        if (lp_column_is_key(lp_table_column(table, i)))
            add_field(fields, table, i);

    unsigned left_out = fit(table, fields, out);
    write_line(table, fields, NULL, out);
    for (unsigned i = 0; i < table->rows->len && !ferror(out); i++) {
        write_line(table, fields, table->rows->pdata[i], out);
        write_prose(table, table->rows->pdata[i], out);
    }
    if (left_out)
        fprintf(
            out,
            "\nLeft out to fit: %u empty or lesser column%s, which a pipe or a file gets too.\n",
            left_out, left_out == 1 ? "" : "s");
}

void lp_terminal_write(const lp_table *table, FILE *out)
{
    (table->rows->len == 1 && table->is_list ? write_list : write_grid)(table, out);
    if (lp_notes_count(table->notes) > 0)
        fputc('\n', out);
    for (unsigned i = 0; i < lp_notes_count(table->notes); i++)
        lp_print_wrapped(out, lp_notes_at(table->notes, i)->sentence);
}
