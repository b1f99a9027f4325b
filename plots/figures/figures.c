#include "plots/figures/figures.h"

#include "plots/figures/drawing/gnuplot.h"
#include "plots/figures/drawing/script.h"
#include "plots/figures/variables/common.h"
#include "plots/tables/csv.h"

#define TABLE(member) offsetof(lp_figures, member)

/* NAME.csv */
static const struct {
    const char *name;
    size_t table;
} sheets[] = {
    {"functions", TABLE(functions)}, {"lines", TABLE(lines)},
    {"loops", TABLE(loops)},         {"cores", TABLE(cores)},
    {"ranks", TABLE(ranks)},         {"rank_functions", TABLE(rank_functions)},
    {"counts", TABLE(counts)},       {"timeline", TABLE(timeline)},
    {"heap_size", TABLE(heap_size)},
};

/* NAME.gp, made of a preamble and plots/NAME.gp, draws NAME.svg. */
typedef struct {
    const char *name;
    size_t table;
    lp_preamble *preamble;
} plot;

static const plot plots[] = {
    {"functions", TABLE(functions), lp_preamble_functions},
    {"lines", TABLE(lines), lp_preamble_lines},
    {"misses", TABLE(lines), lp_preamble_misses},
    {"source", TABLE(lines), lp_preamble_source},
    {"loops", TABLE(loops), lp_preamble_loops},
    {"cores", TABLE(cores), lp_preamble_cores},
    {"ranks", TABLE(ranks), lp_preamble_ranks},
    {"rank_ipc", TABLE(ranks), lp_preamble_rank_ipc},
    {"rank_functions", TABLE(rank_functions), lp_preamble_rank_functions},
    {"intervals", TABLE(counts), lp_preamble_intervals},
    {"timeline", TABLE(timeline), lp_preamble_timeline},
    {"timeline_ipc", TABLE(timeline), lp_preamble_timeline_ipc},
    {"timeline_misses", TABLE(timeline), lp_preamble_timeline_misses},
    {"heap_size", TABLE(heap_size), lp_preamble_heap_size},
};

/* The scripts that have been written, for one gnuplot to draw. */
typedef struct {
    lp_destination *to;
    GPtrArray *scripts, *drawings; /* their names, which belong to `to` */
} batch;

static batch begin_batch(lp_destination *to)
{
    return (batch){to, g_ptr_array_new(), g_ptr_array_new()};
}

static void clear_batch(batch *all)
{
    g_ptr_array_unref(all->scripts);
    g_ptr_array_unref(all->drawings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(batch, clear_batch)

static const lp_table *table_at(const lp_figures *figures, size_t offset)
{
    return G_STRUCT_MEMBER(const lp_table *, figures, offset);
}

static const char *sheet_of(const plot *kind)
{
    size_t i = 0;
    while (sheets[i].table != kind->table)
        i++;
    return sheets[i].name;
}

static gboolean write_sheet(lp_destination *to, const char *name, const lp_table *table,
                            GError **error)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&bytes, &size);
    lp_csv_write(table, memory);
    fclose(memory);
    return lp_destination_put(to, name, "csv", bytes, size, error);
}

/* gnuplot takes a name that starts with '<' or '|' for a command, and with '-' for an option. */
static char *path_for_gnuplot(const char *name)
{
    return g_strconcat(g_ascii_isalnum(*name) ? "" : "./", name, NULL);
}

static void set_path(GString *script, const char *variable, const char *name)
{
    g_autofree char *path = path_for_gnuplot(name);
    lp_script_set_text(script, variable, path);
}

/* Writes NAME.gp: the names of its files, the variables, and plots/SOURCE.gp. */
static gboolean write_script(batch *all, const char *name, const char *csv, const char *variables,
                             const char *source, GError **error)
{
    const char *own_name = lp_destination_name(all->to, name, "gp");
    const char *drawing = lp_destination_name(all->to, name, "svg");
    g_ptr_array_add(all->scripts, (char *)own_name);
    g_ptr_array_add(all->drawings, (char *)drawing);

    g_autofree char *own_path = path_for_gnuplot(own_name);
    g_autofree char *figure = g_strndup(drawing, strlen(drawing) - strlen(".svg"));
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_printf(script,
                    "# Written by lastprof. Run it in this folder: gnuplot %s\n"
                    "# Once you change it, lastprof no longer replaces it.\n\n",
                    lp_text(own_path).text);
    set_path(script, "figure", figure);
    set_path(script, "csv", csv);
    g_string_append_printf(script, "%s\n", variables);

    g_autofree char *source_file = g_strconcat(source, ".gp", NULL);
    lp_script_append_file(script, source_file);
    return lp_destination_put(all->to, name, "gp", script->str, script->len, error);
}

/* NULL if there is nothing to draw. */
static char *variables_of(const plot *kind, const lp_figures *figures)
{
    const lp_table *table = table_at(figures, kind->table);
    g_autoptr(GString) variables = g_string_new(NULL);
    lp_preamble_common(variables, figures);
    if (!table || !kind->preamble(variables, figures, table))
        return NULL;
    return g_strdup(variables->str);
}

static gboolean write_plot(batch *all, const plot *kind, const lp_figures *figures, GError **error)
{
    g_autofree char *variables = variables_of(kind, figures);
    if (!variables)
        return TRUE;
    const char *csv = lp_destination_name(all->to, sheet_of(kind), "csv");
    return write_script(all, kind->name, csv, variables, kind->name, error);
}

static gboolean write_topic(batch *all, const lp_topic *topic, const lp_figures *figures,
                            GError **error)
{
    const char *name = topic->kind->name;
    if (!write_sheet(all->to, name, topic->table, error))
        return FALSE;

    g_autoptr(GString) variables = g_string_new(NULL);
    lp_preamble_common(variables, figures);
    if (!lp_preamble_topic(variables, topic))
        return TRUE;
    const char *csv = lp_destination_name(all->to, name, "csv");
    return write_script(all, name, csv, variables->str, "topic", error);
}

static gboolean draw(const batch *all, const char *gnuplot, unsigned first, unsigned count,
                     GError **error)
{
    g_auto(GStrv) paths = g_new0(char *, count + 1);
    for (unsigned i = 0; i < count; i++)
        paths[i] = path_for_gnuplot(all->scripts->pdata[first + i]);
    return lp_gnuplot_run(gnuplot, lp_destination_draft(all->to), paths, error);
}

static void render(const batch *all, GPtrArray *warnings)
{
    if (all->scripts->len == 0)
        return;

    const char *dir = lp_destination_dir(all->to);
    g_autofree char *gnuplot = lp_gnuplot_find();
    if (!gnuplot) {
        g_ptr_array_add(warnings, g_strdup_printf("No plots were drawn, as gnuplot is not on PATH; "
                                                  "run gnuplot on each .gp file in %s.",
                                                  dir));
        return;
    }
    if (draw(all, gnuplot, 0, all->scripts->len, NULL))
        return;

    /* gnuplot stops at its first error, which need not cost the other plots. */
    g_autoptr(GString) failed = g_string_new(NULL);
    g_autoptr(GError) cause = NULL;
    for (unsigned i = 0; i < all->scripts->len; i++) {
        if (draw(all, gnuplot, i, 1, cause ? NULL : &cause))
            continue;
        lp_destination_discard(all->to, all->drawings->pdata[i]);
        g_string_append_printf(failed, failed->len > 0 ? ", %s" : "%s",
                               (const char *)all->scripts->pdata[i]);
    }
    if (cause)
        g_ptr_array_add(warnings, g_strdup_printf("gnuplot failed on %s in %s (%s); the scripts "
                                                  "need gnuplot 5.2 or later.",
                                                  failed->str, dir, cause->message));
}

gboolean lp_figures_write(const lp_figures *figures, lp_destination *to, GPtrArray *warnings,
                          GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sheets); i++) {
        const lp_table *table = table_at(figures, sheets[i].table);
        if (table && !write_sheet(to, sheets[i].name, table, error))
            return FALSE;
    }

    g_auto(batch) all = begin_batch(to);
    for (size_t i = 0; i < G_N_ELEMENTS(plots); i++)
        if (!write_plot(&all, &plots[i], figures, error))
            return FALSE;
    for (unsigned i = 0; figures->topics && i < figures->topics->len; i++)
        if (!write_topic(&all, &g_array_index(figures->topics, lp_topic, i), figures, error))
            return FALSE;

    render(&all, warnings);
    return TRUE;
}

gboolean lp_figures_write_series(const lp_figures *figures, const char *name, const char *csv,
                                 lp_destination *to, GPtrArray *warnings, GError **error)
{
    const plot kind = {"intervals", TABLE(counts), lp_preamble_intervals};
    g_autofree char *variables = variables_of(&kind, figures);
    if (!variables)
        return TRUE;

    g_auto(batch) all = begin_batch(to);
    if (!lp_destination_lend(to, csv, error) ||
        !write_script(&all, name, csv, variables, kind.name, error))
        return FALSE;
    render(&all, warnings);
    return TRUE;
}

gboolean lp_figure_write(const char *name, const lp_table *table, const char *variables,
                         lp_destination *to, GPtrArray *warnings, GError **error)
{
    if (!write_sheet(to, name, table, error))
        return FALSE;
    if (!variables)
        return TRUE;

    g_auto(batch) all = begin_batch(to);
    if (!write_script(&all, name, lp_destination_name(to, name, "csv"), variables, name, error))
        return FALSE;
    render(&all, warnings);
    return TRUE;
}

void lp_figures_remove(const char *dir)
{
    lp_destination_remove_own(dir, LP_REPORT_SET);
}
