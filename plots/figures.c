#include "plots/figures.h"

#include "plots/csv.h"
#include "plots/format.h"
#include "plots/gnuplot.h"
#include "plots/preamble.h"
#include "plots/script.h"

#include <errno.h>
#include <unistd.h>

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

#define SIGNATURE "# Written by lastprof."

static const lp_table *table_at(const lp_figures *figures, size_t offset)
{
    return G_STRUCT_MEMBER(const lp_table *, figures, offset);
}

static char *path_of(const char *dir, const char *name, const char *extension)
{
    return g_strdup_printf("%s/%s.%s", dir, name, extension);
}

static void remove_file(const char *dir, const char *name, const char *extension)
{
    g_autofree char *path = path_of(dir, name, extension);
    unlink(path);
}

static void remove_files(const char *dir)
{
    remove_file(dir, "index", "html");
    remove_file(dir, "flamegraph", "svg");
    for (size_t i = 0; i < G_N_ELEMENTS(sheets); i++)
        remove_file(dir, sheets[i].name, "csv");
    for (size_t i = 0; i < G_N_ELEMENTS(plots); i++) {
        remove_file(dir, plots[i].name, "gp");
        remove_file(dir, plots[i].name, "svg");
    }
    for (const lp_topic_kind *kind = lp_topic_kinds; kind->name; kind++) {
        remove_file(dir, kind->name, "csv");
        remove_file(dir, kind->name, "gp");
        remove_file(dir, kind->name, "svg");
    }
}

void lp_figures_remove(const char *dir)
{
    if (g_file_test(dir, G_FILE_TEST_IS_SYMLINK))
        return;
    remove_files(dir);
    rmdir(dir);
}

static gboolean cannot(const char *verb, const char *path, GError **error)
{
    g_set_error(error, LP_PLOT_ERROR, 0, "cannot %s %s: %s", verb, path, g_strerror(errno));
    return FALSE;
}

/* Removes the file unless all of it was written. */
static gboolean close_file(FILE *file, const char *path, GError **error)
{
    gboolean failed = ferror(file);
    if (fclose(file) == 0 && !failed)
        return TRUE;
    cannot("write", path, error);
    unlink(path);
    return FALSE;
}

static gboolean write_sheet(const lp_table *table, const char *path, GError **error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return cannot("write", path, error);
    lp_csv_write(table, file);
    return close_file(file, path, error);
}

static gboolean write_text(const char *text, const char *path, GError **error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return cannot("write", path, error);
    fputs(text, file);
    return close_file(file, path, error);
}

static GString *begin_script(const lp_figures *figures, const char *name, const char *csv)
{
    GString *script = g_string_new(NULL);
    g_string_printf(script, SIGNATURE " Run it in this folder: gnuplot %s.gp\n\n",
                    lp_text(name).text);
    lp_script_set_text(script, "figure", name);
    if (csv)
        lp_script_set_text(script, "csv", csv);
    lp_preamble_common(script, figures);
    return script;
}

/* NULL if there is nothing to draw. */
static char *script_of(const plot *kind, const lp_figures *figures, const char *name,
                       const char *csv)
{
    const lp_table *table = table_at(figures, kind->table);
    g_autoptr(GString) script = begin_script(figures, name, csv);
    if (!table || !kind->preamble(script, figures, table))
        return NULL;
    g_autofree char *source = g_strconcat(kind->name, ".gp", NULL);
    lp_script_append_file(g_string_append_c(script, '\n'), source);
    return g_strdup(script->str);
}

/* Adds the name of its script to `scripts`. */
static gboolean write_topic(const lp_figures *figures, const lp_topic *topic, const char *dir,
                            GPtrArray *scripts, GError **error)
{
    const char *name = topic->kind->name;
    g_autofree char *sheet = path_of(dir, name, "csv"), *path = path_of(dir, name, "gp");
    g_autofree char *csv = g_path_get_basename(sheet);
    g_autoptr(GString) script = begin_script(figures, name, csv);
    if (!write_sheet(topic->table, sheet, error))
        return FALSE;
    if (!lp_preamble_topic(script, topic))
        return TRUE;
    lp_script_append_file(g_string_append_c(script, '\n'), "topic.gp");
    g_ptr_array_add(scripts, g_path_get_basename(path));
    return write_text(script->str, path, error);
}

/* `scripts` is NULL-terminated. */
static void render(const char *dir, char *const *scripts, GPtrArray *warnings)
{
    g_autofree char *gnuplot = lp_gnuplot_find();
    if (!gnuplot) {
        g_ptr_array_add(warnings, g_strdup_printf("No plots were drawn, as gnuplot is not on PATH; "
                                                  "run gnuplot on each .gp file in %s.",
                                                  dir));
        return;
    }
    if (lp_gnuplot_run(gnuplot, dir, scripts, NULL))
        return;
    /* gnuplot stops at its first error, which need not cost the other plots. */
    g_autoptr(GString) failed = g_string_new(NULL);
    g_autoptr(GError) cause = NULL;
    for (; *scripts; scripts++) {
        if (lp_gnuplot_run(gnuplot, dir, (char *[]){*scripts, NULL}, cause ? NULL : &cause))
            continue;
        g_autofree char *name = g_strndup(*scripts, strlen(*scripts) - strlen(".gp"));
        remove_file(dir, name, "svg");
        g_string_append_printf(failed, failed->len > 0 ? ", %s" : "%s", *scripts);
    }
    if (cause)
        g_ptr_array_add(warnings, g_strdup_printf("gnuplot failed on %s in %s (%s); the scripts "
                                                  "need gnuplot 5.2 or later.",
                                                  failed->str, dir, cause->message));
}

gboolean lp_figures_write(const lp_figures *figures, const char *dir, GPtrArray *warnings,
                          GError **error)
{
    if (g_mkdir_with_parents(dir, 0777) != 0)
        return cannot("create", dir, error);
    remove_files(dir);
    for (size_t i = 0; i < G_N_ELEMENTS(sheets); i++) {
        const lp_table *table = table_at(figures, sheets[i].table);
        g_autofree char *path = path_of(dir, sheets[i].name, "csv");
        if (table && !write_sheet(table, path, error))
            return FALSE;
    }
    g_autoptr(GPtrArray) scripts = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(plots); i++) {
        g_autofree char *script = script_of(&plots[i], figures, plots[i].name,
                                            plots[i].table == TABLE(counts) ? "counts.csv" : NULL);
        g_autofree char *path = path_of(dir, plots[i].name, "gp");
        if (!script)
            continue;
        if (!write_text(script, path, error))
            return FALSE;
        g_ptr_array_add(scripts, g_path_get_basename(path));
    }
    for (unsigned i = 0; figures->topics && i < figures->topics->len; i++)
        if (!write_topic(figures, &g_array_index(figures->topics, lp_topic, i), dir, scripts,
                         error))
            return FALSE;
    if (scripts->len > 0) {
        g_ptr_array_add(scripts, NULL);
        render(dir, (char **)scripts->pdata, warnings);
    }
    return TRUE;
}

gboolean lp_figures_write_beside(const lp_figures *figures, const char *csv_path,
                                 GPtrArray *warnings, GError **error)
{
    g_autofree char *dir = g_path_get_dirname(csv_path), *base = g_path_get_basename(csv_path);
    g_autofree char *stem =
        g_strndup(base, strlen(base) - (g_str_has_suffix(base, ".csv") ? 4 : 0));
    /* gnuplot takes a name that starts with '<' or '|' for a command, and one with '-' for an
     * option. */
    g_autofree char *name = g_strconcat("./", stem, NULL), *csv = g_strconcat("./", base, NULL);
    const plot kind = {"intervals", TABLE(counts), lp_preamble_intervals};
    g_autofree char *script = script_of(&kind, figures, name, csv);
    g_autofree char *path = path_of(dir, stem, "gp"), *file = g_strconcat(name, ".gp", NULL);
    g_autofree char *old = NULL;
    if (g_file_get_contents(path, &old, NULL, NULL) && !g_str_has_prefix(old, SIGNATURE)) {
        g_set_error(error, LP_PLOT_ERROR, 0, "no plot was made: %s is not lastprof's", path);
        return FALSE;
    }
    if (script && !write_text(script, path, error))
        return FALSE;
    if (script)
        render(dir, (char *[]){file, NULL}, warnings);
    return TRUE;
}

gboolean lp_figure_write(const char *name, const lp_table *table, const char *variables,
                         const char *dir, GPtrArray *warnings, GError **error)
{
    if (g_mkdir_with_parents(dir, 0777) != 0)
        return cannot("create", dir, error);
    remove_file(dir, name, "gp");
    remove_file(dir, name, "svg");
    g_autofree char *sheet = path_of(dir, name, "csv"), *path = path_of(dir, name, "gp");
    if (!write_sheet(table, sheet, error))
        return FALSE;
    if (!variables)
        return TRUE;
    g_autofree char *source = g_strconcat(name, ".gp", NULL);
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_printf(script, SIGNATURE " Run it in this folder: gnuplot %s\n\n%s", source,
                    variables);
    lp_script_set_text(script, "figure", name);
    lp_script_append_file(g_string_append_c(script, '\n'), source);
    if (!write_text(script->str, path, error))
        return FALSE;
    render(dir, (char *[]){source, NULL}, warnings);
    return TRUE;
}
