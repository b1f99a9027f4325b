#include "plots/figures/diff_plots.h"

#include "analysis/diff/tabulate.h"
#include "plots/console/diff_text.h"
#include "plots/export/flame.h"

enum { NEUTRAL = 3 };

static const lp_swatch swatches[] = {
    {"#5ea7d8", "under half"}, {"#97c6e6", "-20% to -50%"},
    {"#cfe3f0", "up to -20%"}, {"#dcdcdc", "within noise"},
    {"#f9d3d1", "up to +25%"}, {"#f0a3a0", "+25% to +100%"},
    {"#e4736f", "over twice"}, {NULL, NULL},
};

enum { PARENT, FUNCTION, MODULE, SELF, INCLUSIVE, COLOUR, REMARK };

static const char *colour_of(const lp_change *change)
{
    if (change->verdict <= LP_WITHIN_NOISE)
        return swatches[NEUTRAL].colour;
    double factor = change->contrast.new / change->contrast.base, size = fmax(factor, 1 / factor);
    int steps = 1 + (size > 1.25) + (size > 2);
    return swatches[factor > 1 ? NEUTRAL + steps : NEUTRAL - steps].colour;
}

static lp_table *new_tree(const char *column)
{
    g_autofree char *inclusive = g_strconcat(column, "_inclusive", NULL);
    const char *const names[] = {"parent",  "function", "module", column,
                                 inclusive, "colour",   "remark"};
    lp_table *tree = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        lp_table_add_column(tree, (lp_column){.name = names[i]});
    return tree;
}

static double weight_of(const lp_diff_row *row, lp_side side)
{
    const lp_contrast *c = &row->changes[0].contrast;
    return fmax(side == LP_BASE ? c->base : c->new, 0);
}

/* Returns its row. */
static unsigned add_call(lp_table *tree, const lp_diff *diff, const lp_diff_row *row, lp_side side,
                         double parent)
{
    const lp_change *change = &row->changes[0];
    g_autofree char *figures = lp_change_text(lp_diff_measure_at(diff, 0), change);
    g_autofree char *remark = g_strjoin(", ", figures, lp_verdict_names[change->verdict], NULL);
    lp_cell *cells = lp_table_add_row(tree);
    cells[PARENT] = lp_number(parent);
    cells[FUNCTION] =
        row == diff->total ? lp_text(side == LP_BASE ? "before" : "after") : row->matched->cells[0];
    cells[MODULE] = row == diff->total ? lp_text(NULL) : row->matched->cells[2];
    cells[INCLUSIVE] = lp_number(weight_of(row, side));
    cells[COLOUR] = lp_text(colour_of(change));
    cells[REMARK] = lp_text(remark);
    return tree->rows->len - 1;
}

/* Depth first, as flame.js expects. `callees` has a list per call, and last the outermost calls. */
static void add_below(lp_table *tree, const lp_diff *diff, GSList *const *callees,
                      const lp_diff_row *row, lp_side side, double parent)
{
    unsigned own = add_call(tree, diff, row, side, parent);
    for (const GSList *at = callees[row == diff->total ? diff->rows->len : row->matched->index]; at;
         at = at->next)
        if (weight_of(at->data, side) > 0)
            add_below(tree, diff, callees, at->data, side, own);
}

static lp_table *tree_of(const lp_diff *diff)
{
    unsigned count = diff->rows->len;
    g_autofree GSList **callees = g_new0(GSList *, count + 1);
    for (unsigned i = 0; i < count; i++) {
        const lp_diff_row *row = diff->rows->pdata[i];
        GSList **list = &callees[row->matched->caller ? row->matched->caller->index : count];
        *list = g_slist_prepend(*list, (void *)row);
    }
    lp_table *tree = new_tree(lp_diff_measure_at(diff, 0)->column);
    for (lp_side side = LP_BASE; side < LP_SIDES; side++)
        add_below(tree, diff, callees, diff->total, side, NAN);
    for (unsigned i = 0; i <= count; i++)
        g_slist_free(callees[i]);
    return tree;
}

gboolean lp_diff_flame(const lp_diff *calls, lp_destination *to, GError **error)
{
    g_autoptr(lp_table) tree = tree_of(calls);
    g_autofree char *title = lp_diff_headline(calls, 0);
    const lp_profile_event *event = lp_profile_column(lp_side_first(calls->matched->sides, LP_NEW),
                                                      lp_diff_measure_at(calls, 0)->column);

    g_autofree char *svg = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&svg, &size);
    lp_flame_print(tree, event, title, swatches, memory);
    fclose(memory);
    return lp_destination_put(to, "flamegraph", "svg", svg, size, error);
}
