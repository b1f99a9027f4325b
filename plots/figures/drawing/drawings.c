#include "plots/figures/drawing/drawings.h"

#include "analysis/base/parallel.h"
#include "plots/figures/drawing/gnuplot.h"
#include "plots/figures/drawing/script.h"
#include "plots/tables/csv.h"

struct lp_drawings {
    lp_destination *to;
    GPtrArray *scripts, *svgs; /* their names, which belong to `to` */
};

lp_drawings *lp_drawings_new(lp_destination *to)
{
    lp_drawings *drawings = g_new(lp_drawings, 1);
    *drawings = (lp_drawings){to, g_ptr_array_new(), g_ptr_array_new()};
    return drawings;
}

void lp_drawings_free(lp_drawings *drawings)
{
    g_ptr_array_unref(drawings->scripts);
    g_ptr_array_unref(drawings->svgs);
    g_free(drawings);
}

gboolean lp_drawings_add_table(lp_drawings *drawings, const char *name, const lp_table *table,
                               GError **error)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&bytes, &size);
    lp_csv_write(table, memory);
    fclose(memory);
    return lp_destination_put(drawings->to, name, "csv", bytes, size, error);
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

gboolean lp_drawings_add_script(lp_drawings *drawings, lp_drawing drawing, GError **error)
{
    const char *own_name = lp_destination_name(drawings->to, drawing.name, "gp");
    const char *svg = lp_destination_name(drawings->to, drawing.name, "svg");
    g_ptr_array_add(drawings->scripts, (char *)own_name);
    g_ptr_array_add(drawings->svgs, (char *)svg);

    g_autofree char *own_path = path_for_gnuplot(own_name);
    g_autofree char *figure = g_strndup(svg, strlen(svg) - strlen(".svg"));
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_printf(script,
                    "# Written by lastprof. Run it in this folder: gnuplot %s\n"
                    "# Once you change it, lastprof no longer replaces it.\n\n",
                    lp_text(own_path).text);
    set_path(script, "figure", figure);
    set_path(script, "csv", drawing.csv);
    g_string_append_printf(script, "%s\n", drawing.variables);

    g_autofree char *source_file = g_strconcat(drawing.source, ".gp", NULL);
    lp_script_append_file(script, source_file);
    return lp_destination_put(drawings->to, drawing.name, "gp", script->str, script->len, error);
}

typedef struct {
    const lp_drawings *drawings;
    const char *gnuplot;
    GString *failed; /* the scripts' names */
    GError *cause;   /* of the first failure */
} rendering;

typedef struct {
    GError *error; /* NULL if the script has drawn its figure */
} outcome;

static void *run_script(unsigned index, void *data)
{
    const rendering *all = data;
    g_autofree char *path = path_for_gnuplot(all->drawings->scripts->pdata[index]);
    outcome *ended = g_new0(outcome, 1);
    lp_gnuplot_run(all->gnuplot, lp_destination_draft(all->drawings->to), path, &ended->error);
    return ended;
}

static void take_outcome(unsigned index, void *result, void *data)
{
    rendering *all = data;
    g_autofree outcome *ended = result;
    g_autoptr(GError) error = ended->error;
    if (!error)
        return;

    lp_destination_discard(all->drawings->to, all->drawings->svgs->pdata[index]);
    if (all->cause)
        g_string_append(all->failed, ", ");
    else
        all->cause = g_steal_pointer(&error);
    g_string_append(all->failed, all->drawings->scripts->pdata[index]);
}

void lp_drawings_render(const lp_drawings *drawings, GPtrArray *warnings)
{
    if (drawings->scripts->len == 0)
        return;

    const char *dir = lp_destination_dir(drawings->to);
    g_autofree char *gnuplot = lp_gnuplot_find();
    if (!gnuplot) {
        g_ptr_array_add(warnings, g_strdup_printf("No plots were drawn, as gnuplot is not on PATH; "
                                                  "run gnuplot on each .gp file in %s.",
                                                  dir));
        return;
    }

    g_autoptr(GString) failed = g_string_new(NULL);
    rendering all = {drawings, gnuplot, failed, NULL};
    lp_work_in_order(&(lp_work){run_script, take_outcome, &all}, drawings->scripts->len);

    g_autoptr(GError) cause = all.cause;
    if (cause)
        g_ptr_array_add(warnings, g_strdup_printf("gnuplot failed on %s in %s (%s); the scripts "
                                                  "need gnuplot 5.2 or later.",
                                                  failed->str, dir, cause->message));
}
