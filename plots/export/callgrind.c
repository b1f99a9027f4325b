/* Callgrind's format, for KCachegrind and callgrind_annotate. */
#include "plots/export/export.h"

typedef struct {
    FILE *out;
    lp_tree_view view;
    GHashTable *numbers[3]; /* of objects, files and functions */
} writer;

/* A name is spelt out once. The number in front also keeps one like "(below main)" whole. */
static void put_name(const writer *w, const char *label, unsigned kind, const char *name)
{
    name = name ? name : "???";
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(w->numbers[kind], name));
    if (number) {
        fprintf(w->out, "%s=(%u)\n", label, number);
        return;
    }
    number = g_hash_table_size(w->numbers[kind]) + 1;
    g_hash_table_insert(w->numbers[kind], (void *)name, GUINT_TO_POINTER(number));
    fprintf(w->out, "%s=(%u) %s\n", label, number, name);
}

static void put_function(const writer *w, unsigned row, gboolean is_callee)
{
    put_name(w, is_callee ? "cob" : "ob", 0, lp_tree_cell(&w->view, row, w->view.module).text);
    put_name(w, is_callee ? "cfi" : "fl", 1, lp_tree_cell(&w->view, row, w->view.file).text);
    put_name(w, is_callee ? "cfn" : "fn", 2, lp_tree_cell(&w->view, row, w->view.function).text);
}

static double number_at(const writer *w, unsigned row, int column)
{
    return fmax(lp_tree_cell(&w->view, row, column).number, 0);
}

static void put_costs(const writer *w, unsigned line_row, unsigned row, const int *columns,
                      unsigned count)
{
    fprintf(w->out, "%.0f", number_at(w, line_row, w->view.line));
    for (unsigned i = 0; i < count; i++)
        fprintf(w->out, " %.0f", number_at(w, row, columns[i]));
    fputc('\n', w->out);
}

/* Readers add up the calls of a function, so one from within itself must cost nothing more. */
static gboolean is_recursive(const lp_tree_view *view, unsigned row)
{
    for (int at = lp_tree_parent(view, row); at >= 0; at = lp_tree_parent(view, at))
        if (lp_tree_cell(view, at, view->function).text ==
                lp_tree_cell(view, row, view->function).text &&
            lp_tree_cell(view, at, view->module).text == lp_tree_cell(view, row, view->module).text)
            return TRUE;
    return FALSE;
}

gboolean lp_export_callgrind(const lp_export *export, FILE *out, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL),
                          files = g_hash_table_new(NULL, NULL),
                          functions = g_hash_table_new(NULL, NULL);
    writer w = {out, lp_tree_view_of(export->tree), {objects, files, functions}};
    g_autoptr(GPtrArray) events = lp_export_events(export);
    g_autofree int *self = g_new(int, events->len), *inclusive = g_new(int, events->len);
    g_autofree double *totals = g_new0(double, events->len);
    const char *command =
        lp_text(((const lp_part *)export->profile->parts->pdata[0])->run->command).text;
    fprintf(out,
            "# callgrind format\nversion: 1\ncreator: lastprof " LP_VERSION "\ncmd: %s\n"
            "desc: Calls: are not counted; each way of reaching a function is given as one\n"
            "positions: line\nevents:",
            command ? command : "");
    for (unsigned i = 0; i < events->len; i++) {
        self[i] = lp_tree_column(export->tree, events->pdata[i], FALSE);
        inclusive[i] = lp_tree_column(export->tree, events->pdata[i], TRUE);
        fprintf(out, " %s", ((const lp_profile_event *)events->pdata[i])->column);
    }
    fputs("\n\n", out);
    for (unsigned row = 0; row < export->tree->rows->len; row++) {
        int parent = lp_tree_parent(&w.view, row);
        if (parent >= 0) {
            put_function(&w, parent, FALSE);
            put_function(&w, row, TRUE);
            fprintf(out, "calls=1 %.0f\n", number_at(&w, row, w.view.line));
            put_costs(&w, parent, row, inclusive, is_recursive(&w.view, row) ? 0 : events->len);
        }
        put_function(&w, row, FALSE);
        put_costs(&w, row, row, self, events->len);
        for (unsigned i = 0; i < events->len; i++)
            totals[i] += number_at(&w, row, self[i]);
    }
    fputs("\ntotals:", out);
    for (unsigned i = 0; i < events->len; i++)
        fprintf(out, " %.0f", totals[i]);
    fputc('\n', out);
    return TRUE;
}
