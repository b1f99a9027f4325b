#include "plots/figures/variables/common.h"

#include "analysis/query/simulated.h"
#include "analysis/summary/summary.h"
#include "plots/base/label.h"
#include "plots/base/text.h"
#include "plots/figures/drawing/script.h"

/* A script lists more rows than it draws, so that its reader can ask for more. */
enum { LISTED_ROWS = 30, COMMAND_WIDTH = 110, CAPTION_WIDTH = 140, AXIS_WIDTH = 100 };
enum { NAME_WIDTH = 40, MOST_CPUS = 1024, MOST_SOURCE_ROWS = 400 };

typedef struct {
    unsigned row;
    double value;
} ranked;

static void set_shortened(GString *script, const char *variable, const char *text, unsigned width)
{
    g_autofree char *shorter = lp_shorten(text ? text : "", width);
    lp_script_set_text(script, variable, shorter);
}

static const char *label_of(const lp_measure *measure)
{
    return measure->label ? measure->label : measure->column;
}

void lp_preamble_common(GString *script, const lp_figures *figures)
{
    set_shortened(script, "command", figures->title, COMMAND_WIDTH);
    set_shortened(script, "caption", figures->caption, CAPTION_WIDTH);
    set_shortened(script, "caveat", figures->caveat, CAPTION_WIDTH);
    set_shortened(script, "event", label_of(&figures->first), AXIS_WIDTH / 2);
    lp_script_set_number(script, "skid", figures->skid);
    lp_script_set_number(script, "simulated", figures->simulated);
    lp_script_set_text(script, "ipc", figures->estimated ? "ipc_est" : "ipc");
    lp_script_set_text(script, "restated", " ");
}

/* The rows with the largest values above zero, largest first, and the total of all rows. */
static GArray *top_rows(const lp_table *table, const char *name, double *total)
{
    GArray *top = g_array_new(FALSE, FALSE, sizeof(ranked));
    int column = lp_table_find(table, name);
    *total = 0;
    for (unsigned row = 0; column >= 0 && row < table->rows->len; row++) {
        ranked entry = {row, ((const lp_cell *)table->rows->pdata[row])[column].number};
        if (!(entry.value > 0))
            continue;
        *total += entry.value;
        if (lp_row_is_own(table, row))
            continue;
        unsigned place = top->len;
        while (place > 0 && g_array_index(top, ranked, place - 1).value < entry.value)
            place--;
        g_array_insert_val(top, place, entry);
        g_array_set_size(top, MIN(top->len, LISTED_ROWS));
    }
    return top;
}

static void set_rows(GString *script, const char *variable, const lp_table *table,
                     const GArray *top)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < top->len; i++)
        g_string_append_printf(list, i > 0 ? " %u" : "%u", g_array_index(top, ranked, i).row);
    lp_script_set_text(script, variable, list->str);
    for (unsigned i = 0; i < top->len; i++)
        lp_script_restate_row(script, table, g_array_index(top, ranked, i).row);
}

gboolean lp_set_top_rows(GString *script, const lp_table *table, const char *column)
{
    double total;
    g_autoptr(GArray) top = top_rows(table, column, &total);
    set_rows(script, "rows", table, top);
    return top->len > 0;
}

gboolean lp_preamble_functions(GString *script, G_GNUC_UNUSED const lp_figures *figures,
                               const lp_table *table)
{
    double total;
    g_autoptr(GArray) top = top_rows(table, "percent", &total);
    set_rows(script, "rows", table, top);
    for (unsigned i = 0; i < top->len; i++) {
        unsigned row = g_array_index(top, ranked, i).row;
        g_autofree char *variable = g_strdup_printf("waiting_%u", row);
        if (lp_activities[lp_row_activity(table, row)].label)
            lp_script_set_text(script, variable, lp_activities[lp_row_activity(table, row)].label);
    }
    return top->len > 0;
}

gboolean lp_preamble_lines(GString *script, const lp_figures *figures, const lp_table *table)
{
    return lp_percent_with_lines(table) >= LP_LEAST_LINE_PERCENT &&
           lp_preamble_functions(script, figures, table);
}

static gboolean add_panel(GString *script, unsigned panel, const lp_measure *measure,
                          const lp_table *table, gboolean with_rows)
{
    double total;
    g_autoptr(GArray) top = top_rows(table, measure->column, &total);
    /* Exact counts reach down to the loader's start-up, which would fill the panel. */
    while (lp_column_is_simulated(measure->column) && top->len > 1 &&
           g_array_index(top, ranked, top->len - 1).value < total / 1000)
        g_array_set_size(top, top->len - 1);
    if (top->len == 0)
        return FALSE;
    g_autofree char *column = g_strdup_printf("measure_%u", panel);
    g_autofree char *label = g_strdup_printf("label_%u", panel);
    g_autofree char *native = g_strdup_printf("native_%u", panel);
    g_autofree char *sum = g_strdup_printf("total_%u", panel);
    g_autofree char *rows = g_strdup_printf("rows_%u", panel);
    lp_script_set_text(script, column,
                       lp_table_column(table, lp_table_find(table, measure->column))->name);
    set_shortened(script, label, label_of(measure), AXIS_WIDTH / 2);
    set_shortened(script, native, measure->native, AXIS_WIDTH / 2);
    lp_script_set_number(script, sum, total);
    if (with_rows)
        set_rows(script, rows, table, top);
    return TRUE;
}

static unsigned add_panels(GString *script, const lp_figures *figures, const lp_table *table,
                           gboolean with_rows)
{
    unsigned panels = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(figures->misses) && figures->misses[i].column; i++)
        panels += add_panel(script, panels + 1, &figures->misses[i], table, with_rows);
    return panels;
}

gboolean lp_preamble_misses(GString *script, const lp_figures *figures, const lp_table *table)
{
    unsigned panels = add_panels(script, figures, table, TRUE);
    lp_script_set_number(script, "panels", panels);
    g_autoptr(GString) caption = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(figures->misses) && figures->misses[i].column; i++) {
        double samples = lp_table_samples(table, figures->misses[i].column);
        g_autofree char *count = lp_count_text(samples);
        if (samples > 0)
            g_string_append_printf(caption, "%s%s of %s", caption->len ? ", " : "Samples: ", count,
                                   label_of(&figures->misses[i]));
    }
    set_shortened(script, "caption", caption->str, CAPTION_WIDTH);
    /* Faults and simulated misses have exact addresses. */
    if (!figures->misses[0].native)
        lp_script_set_number(script, "skid", 0);
    return panels > 0;
}

static gboolean is_compute(const lp_table *table, unsigned row)
{
    return !lp_activities[lp_row_activity(table, row)].label;
}

static const char *hottest_file(const lp_table *lines)
{
    enum { LEAST_FILE_PERCENT = 1 };
    g_autoptr(GHashTable) shares = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const char *hottest = NULL;
    double most = 0;
    for (unsigned row = 0; row < lines->rows->len; row++) {
        const char *file = lp_table_get(lines, row, "file").text;
        if (!file || isnan(lp_table_get(lines, row, "line").number) || !is_compute(lines, row))
            continue;
        double *share = g_hash_table_lookup(shares, file);
        if (!share)
            g_hash_table_insert(shares, (void *)file, share = g_new0(double, 1));
        *share += fmax(lp_table_get(lines, row, "percent").number, 0);
        hottest = *share > most ? file : hottest;
        most = fmax(most, *share);
    }
    return most >= LEAST_FILE_PERCENT ? hottest : NULL;
}

gboolean lp_preamble_source(GString *script, const lp_figures *figures, const lp_table *table)
{
    const char *file = hottest_file(table);
    if (!file || lp_percent_with_lines(table) < LP_LEAST_LINE_PERCENT)
        return FALSE;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(ranked));
    for (unsigned row = 0; row < table->rows->len && rows->len < MOST_SOURCE_ROWS; row++)
        if (lp_table_get(table, row, "file").text == file && is_compute(table, row) &&
            !isnan(lp_table_get(table, row, "line").number))
            g_array_append_vals(rows, &(ranked){.row = row}, 1);
    g_autofree char *name = lp_shorten_path(file, NAME_WIDTH);
    lp_script_set_text(script, "file", name);
    set_rows(script, "rows", table, rows);
    /* For each of the rows, the first of them that has its line, from 1. */
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) owners = g_string_new(NULL);
    for (unsigned i = 0; i < rows->len; i++) {
        void *line = GUINT_TO_POINTER(
            (unsigned)lp_table_get(table, g_array_index(rows, ranked, i).row, "line").number);
        if (!g_hash_table_contains(firsts, line))
            g_hash_table_insert(firsts, line, GUINT_TO_POINTER(i + 1));
        g_string_append_printf(owners, "%s%u", i ? " " : "",
                               GPOINTER_TO_UINT(g_hash_table_lookup(firsts, line)));
    }
    lp_script_set_text(script, "owners", owners->str);
    lp_script_set_number(script, "panels", add_panels(script, figures, table, FALSE));
    return TRUE;
}

gboolean lp_preamble_loops(GString *script, const lp_figures *figures, const lp_table *table)
{
    if (!figures->mpki.column)
        return FALSE;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(ranked));
    for (unsigned row = 0; row < table->rows->len && rows->len < LISTED_ROWS; row++)
        if (lp_table_get(table, row, "loop").text && is_compute(table, row) &&
            lp_table_get(table, row, figures->estimated ? "ipc_est" : "ipc").number > 0 &&
            !isnan(lp_table_get(table, row, figures->mpki.column).number))
            g_array_append_vals(rows, &(ranked){.row = row}, 1);
    lp_script_set_text(script, "mpki", figures->mpki.column);
    set_shortened(script, "misses", figures->mpki.label, AXIS_WIDTH / 2);
    set_rows(script, "rows", table, rows);
    return rows->len > 0;
}

/* The row after the last one of a row's host. */
static unsigned host_end(const lp_table *table, unsigned row)
{
    const char *host = lp_table_get(table, row, "host").text;
    while (row < table->rows->len && lp_table_get(table, row, "host").text == host)
        row++;
    return row;
}

gboolean lp_preamble_cores(GString *script, const lp_figures *figures, const lp_table *table)
{
    unsigned first = 0, end = table->rows->len, hosts = 0;
    double most = 0;
    for (unsigned start = 0, next; start < table->rows->len; start = next, hosts++) {
        double share = 0;
        next = host_end(table, start);
        for (unsigned row = start; row < next; row++)
            share += fmax(lp_table_get(table, row, "percent").number, 0);
        if (share > most && table->rows->len > MOST_CPUS) {
            first = start;
            end = next;
        }
        most = fmax(most, share);
    }
    lp_script_set_number(script, "spins", figures->spins);
    lp_script_set_number(script, "first_row", first);
    lp_script_set_number(script, "count", end - first);
    lp_script_set_number(script, "hosts_left_out", end - first < table->rows->len ? hosts - 1 : 0);
    for (unsigned row = first; row < end; row++)
        lp_script_restate_row(script, table, row);
    return most > 0;
}

/* FALSE if there is nothing to compare. */
static gboolean set_ranks(GString *script, const lp_table *table, const char *column)
{
    gboolean measured = FALSE;
    for (unsigned row = 0; row < table->rows->len; row++) {
        lp_script_restate_row(script, table, row);
        measured |= lp_table_get(table, row, column).number > 0;
    }
    lp_script_set_number(script, "ranks", table->rows->len);
    return measured && table->rows->len > 1;
}

gboolean lp_preamble_ranks(GString *script, G_GNUC_UNUSED const lp_figures *figures,
                           const lp_table *table)
{
    return set_ranks(script, table, "compute_seconds_est");
}

gboolean lp_preamble_rank_ipc(GString *script, const lp_figures *figures, const lp_table *table)
{
    return set_ranks(script, table, figures->estimated ? "ipc_est" : "ipc");
}

static void set_heat_labels(GString *script, const lp_table *table, unsigned row)
{
    const char *function = lp_table_get(table, row, "function").text;
    const char *file = lp_table_get(table, row, "file").text;
    lp_activity activity = lp_row_activity(table, row);
    g_autofree char *name = function ? lp_shorten_function(function, NAME_WIDTH)
                            : lp_activities[activity].row ? g_strdup(lp_activities[activity].row)
                            : activity == LP_COMPUTE
                                ? g_strdup("[other compute]")
                                : g_strdup_printf("[%s]", lp_activities[activity].name);
    g_autofree char *detail =
        function
            ? lp_shorten_path(file ? file : lp_table_get(table, row, "module").text, NAME_WIDTH)
            : NULL;
    g_autofree char *name_variable = g_strdup_printf("name_%u", row + 1);
    g_autofree char *detail_variable = g_strdup_printf("detail_%u", row + 1);
    lp_script_set_text(script, name_variable, name);
    lp_script_set_text(script, detail_variable, detail);
}

gboolean lp_preamble_rank_functions(GString *script, const lp_figures *figures,
                                    const lp_table *table)
{
    unsigned ranks = figures->ranks->rows->len, count = table->rows->len / ranks;
    lp_script_set_number(script, "ranks", ranks);
    lp_script_set_number(script, "count", count);
    for (unsigned row = 0; row < count; row++)
        set_heat_labels(script, table, row);
    return ranks > 1;
}
