#include "plots/figures/diff_plots.h"

#include "analysis/diff/scaling_factors.h"
#include "analysis/diff/tabulate.h"
#include "plots/base/label.h"
#include "plots/base/text.h"
#include "plots/console/diff_text.h"
#include "plots/figures/drawing/script.h"
#include "plots/figures/figures.h"

enum { LISTED_ROWS = 30, NAME_WIDTH = 40, LINE_WIDTH = 130, MOST_CURVES = 6 };

/* Of the largest row; a smaller one would have no bar to see. */
#define LEAST_DRAWN_SHARE 0.005

static void set_line(GString *script, const char *variable, const char *text)
{
    g_autofree char *shorter = lp_shorten(text ? text : "", LINE_WIDTH);
    lp_script_set_text(script, variable, shorter);
}

/* What does not fit goes to the variable NAME_end, for a second line. */
static void set_two_lines(GString *script, const char *name, const char *text)
{
    g_autofree char *wrapped = g_strchomp(lp_wrap_to(text, LINE_WIDTH));
    g_auto(GStrv) lines = g_strsplit(wrapped, "\n", 2);
    char *rest = lines[0] ? lines[1] : NULL;
    if (rest)
        g_strdelimit(rest, "\n", ' ');

    g_autofree char *second_name = g_strconcat(name, "_end", NULL);
    set_line(script, name, lines[0]);
    set_line(script, second_name, rest);
}

static void set_indexed(GString *script, const char *stem, unsigned index, const char *text)
{
    g_autofree char *variable = g_strdup_printf("%s_%u", stem, index);
    g_autofree char *label = lp_shorten_function(text, NAME_WIDTH);
    lp_script_set_text(script, variable, label);
}

static GString *start_script(const char *command, const char *caption)
{
    GString *script = g_string_new(NULL);
    set_line(script, "command", command);
    set_line(script, "caption", caption);
    lp_script_set_text(script, "ipc", "ipc");
    lp_script_set_text(script, "restated", " ");
    return script;
}

/* The leading measure whose total changed most beyond noise, or else the first. */
static unsigned measure_to_draw(const lp_diff *diff)
{
    unsigned best = 0;
    double most = 0;
    for (unsigned i = 0; i < diff->measures->len; i++) {
        const lp_contrast *all = &diff->total->changes[i].contrast;
        double shift = lp_diff_measure_at(diff, i)->cost * fabs(all->new - all->base);
        best = shift > most && diff->total->changes[i].verdict > LP_WITHIN_NOISE ? i : best;
        most = best == i ? fmax(shift, most) : most;
    }
    return best;
}

static double size_of(const lp_diff *diff, unsigned row, unsigned measure)
{
    const lp_contrast *c =
        &((const lp_diff_row *)diff->rows->pdata[row])->changes[measure].contrast;
    return fmax(fmax(c->base, c->new), 0);
}

/* Returns their number. */
static unsigned set_rows(GString *script, const lp_diff *diff, const lp_table *table,
                         unsigned measure)
{
    double largest = 0;
    for (unsigned row = 0; row < diff->rows->len; row++)
        largest = fmax(largest, size_of(diff, row, measure));
    g_autoptr(GString) rows = g_string_new(NULL);
    unsigned count = 0;
    for (unsigned row = 0; row < diff->rows->len && count < LISTED_ROWS; row++) {
        const lp_diff_row *own = diff->rows->pdata[row];
        if (size_of(diff, row, measure) <= LEAST_DRAWN_SHARE * largest)
            continue;
        g_autofree char *place = NULL, *name = lp_diff_row_name(diff, own, &place);
        g_autofree char *percent = lp_percent_text(own->changes[measure].percent);
        set_indexed(script, "name", ++count, name);
        set_indexed(script, "detail", count, place);
        set_indexed(script, "change", count, percent);
        set_indexed(script, "verdict", count,
                    lp_verdict_names[own->changes[measure].verdict] ?: "");
        lp_script_restate_row(script, table, row);
        g_string_append_printf(rows, "%u ", row);
    }
    lp_script_set_text(script, "rows", rows->str);
    return count;
}

/* The bars show only what was sampled, so the times of the whole runs come first. */
static char *title_of(const lp_diff *diff, const lp_times *times, unsigned measure)
{
    GString *title = g_string_new(NULL);
    for (lp_time time = LP_TIME_ELAPSED; time <= LP_TIME_CPU; time++) {
        g_autofree char *percent = lp_percent_text(times->of[time].change.percent);
        if (lp_time_is_telling(times, time) && !lp_diff_measure_at(diff, measure)->stands_in)
            g_string_append_printf(title, "%s %s; ", lp_time_kinds[time].label, percent);
    }

    g_autofree char *headline = lp_diff_headline(diff, measure);
    return g_string_free(g_string_append(title, headline), FALSE);
}

gboolean lp_diff_plot(const lp_diff *diff, const lp_times *times, lp_destination *to,
                      GPtrArray *warnings, GError **error)
{
    const lp_sides *sides = diff->matched->sides;
    unsigned index = measure_to_draw(diff);
    const lp_diff_measure *measure = lp_diff_measure_at(diff, index);
    g_autoptr(lp_table) table = lp_tabulate_diff(diff);
    g_autofree char *headline = title_of(diff, times, index);
    g_autofree char *caption = g_strdup_printf(
        "Before: %s (%u run%s). After: %s (%u run%s).", lp_side_first(sides, LP_BASE)->folder->dir,
        diff->runs[LP_BASE], diff->runs[LP_BASE] == 1 ? "" : "s",
        lp_side_first(sides, LP_NEW)->folder->dir, diff->runs[LP_NEW],
        diff->runs[LP_NEW] == 1 ? "" : "s");
    g_autoptr(GString) script = start_script(headline, lp_text(caption).text);
    lp_script_set_text(script, "measure", measure->column);
    lp_script_set_number(script, "is_time", measure->is_time);
    lp_script_set_number(script, "repeated", lp_diff_has_repeats(diff));
    unsigned count = set_rows(script, diff, table, index);

    g_autoptr(lp_table) totals = lp_tabulate_times(times);
    return lp_figure_write("diff_totals", totals, NULL, to, warnings, error) &&
           lp_figure_write("diff", table, count ? script->str : NULL, to, warnings, error);
}

static gboolean plot_factors(const lp_table *factors, const char *command, lp_destination *to,
                             GPtrArray *warnings, GError **error)
{
    g_autofree char *fallen = lp_fallen_factor_text(factors);
    if (!fallen)
        return TRUE;

    g_autoptr(GString) script = start_script(lp_text(command).text, "");
    set_two_lines(script, "finding", fallen);
    for (unsigned row = 0; row < factors->rows->len; row++)
        lp_script_restate_row(script, factors, row);
    lp_script_set_number(script, "points", factors->rows->len);
    return lp_figure_write("scaling_efficiency", factors, script->str, to, warnings, error);
}

gboolean lp_scaling_plot(const lp_scaling *scaling, const char *command, lp_destination *to,
                         GPtrArray *warnings, GError **error)
{
    const lp_table *table = scaling->table;
    g_autoptr(GString) script = start_script(lp_text(command).text, scaling->findings->pdata[0]);
    set_two_lines(script, "finding", scaling->findings->len > 1 ? scaling->findings->pdata[1] : "");
    g_autoptr(GString) rows = g_string_new(NULL);
    for (unsigned row = 0, count = 0; row < table->rows->len && count <= MOST_CURVES;
         row += scaling->points) {
        /* Waiting starts from next to nothing, so its speed-up would only squash the others. */
        if (!lp_scaling_matters(scaling, row) || scaling->is_waiting[row / scaling->points])
            continue;
        set_indexed(script, "name", ++count, lp_table_get(table, row, "function").text);
        for (unsigned at = 0; at < scaling->points; at++)
            lp_script_restate_row(script, table, row + at);
        g_string_append_printf(rows, "%u ", row);
    }
    lp_script_set_text(script, "rows", rows->str);
    lp_script_set_number(script, "points", scaling->points);
    return lp_figure_write("scaling", table, script->str, to, warnings, error) &&
           plot_factors(scaling->factors, command, to, warnings, error);
}
