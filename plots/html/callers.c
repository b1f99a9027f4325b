#include "plots/html/callers.h"

#include "plots/export/export.h"
#include "plots/html/data.h"

enum { MOST_EDGES = 4000 };

/* Cells' texts, which are interned. */
typedef struct {
    const char *name, *module;
} function;

typedef struct {
    function caller, callee;
    double percent;
    unsigned end_row; /* of the last call that was counted, with all its callees */
} edge;

static unsigned hash_function(const void *data)
{
    const function *f = data;
    return g_direct_hash(f->name) * 31 + g_direct_hash(f->module);
}

static gboolean same_function(const void *left, const void *right)
{
    const function *a = left, *b = right;
    return a->name == b->name && a->module == b->module;
}

static unsigned hash_edge(const void *data)
{
    const edge *e = data;
    return hash_function(&e->caller) * 37 + hash_function(&e->callee);
}

static gboolean same_edge(const void *left, const void *right)
{
    const edge *a = left, *b = right;
    return same_function(&a->caller, &b->caller) && same_function(&a->callee, &b->callee);
}

static int heaviest_first(const void *left, const void *right)
{
    const edge *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->percent < b->percent) - (a->percent > b->percent);
}

static function function_at(const lp_tree_view *view, unsigned row)
{
    return (function){lp_tree_cell(view, row, view->function).text,
                      lp_tree_cell(view, row, view->module).text};
}

/* For each row, the one after its last callee. */
static unsigned *ends_of(const lp_tree_view *view)
{
    unsigned *ends = g_new0(unsigned, view->table->rows->len + 1);
    for (unsigned row = view->table->rows->len; row-- > 0;) {
        ends[row] = MAX(ends[row], row + 1);
        int parent = lp_tree_parent(view, row);
        if (parent >= 0)
            ends[parent] = MAX(ends[parent], ends[row]);
    }
    return ends;
}

static GPtrArray *edges_of(const lp_table *tree)
{
    lp_tree_view view = lp_tree_view_of(tree);
    int share = lp_table_find(tree, "percent_inclusive");
    g_autofree unsigned *ends = ends_of(&view);

    GPtrArray *edges = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_edge, same_edge);
    for (unsigned row = 0; row < tree->rows->len; row++) {
        int parent = lp_tree_parent(&view, row);
        double percent = lp_tree_cell(&view, row, share).number;
        if (parent < 0 || !(percent > 0))
            continue;

        edge wanted = {.caller = function_at(&view, parent), .callee = function_at(&view, row)};
        edge *found = g_hash_table_lookup(known, &wanted);
        if (!found) {
            found = g_new(edge, 1);
            *found = wanted;
            g_hash_table_add(known, found);
            g_ptr_array_add(edges, found);
        }

        gboolean is_within_itself = row < found->end_row;
        if (!is_within_itself) {
            found->percent += percent;
            found->end_row = ends[row];
        }
    }
    g_ptr_array_sort(edges, heaviest_first);
    return edges;
}

static int index_of(function *f, GHashTable *indexes, json_t *functions)
{
    if (!g_hash_table_contains(indexes, f)) {
        g_hash_table_insert(indexes, f, GINT_TO_POINTER(json_array_size(functions)));
        json_array_append_new(functions,
                              json_pack("[o, o]", lp_html_text(f->name), lp_html_text(f->module)));
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(indexes, f));
}

json_t *lp_html_callers(const lp_table *tree)
{
    g_autoptr(GPtrArray) all = edges_of(tree);
    g_autoptr(GHashTable) indexes = g_hash_table_new(hash_function, same_function);

    json_t *functions = json_array(), *edges = json_array();
    for (unsigned i = 0; i < MIN(all->len, MOST_EDGES); i++) {
        edge *e = all->pdata[i];
        int caller = index_of(&e->caller, indexes, functions);
        int callee = index_of(&e->callee, indexes, functions);
        json_array_append_new(
            edges, json_pack("[i, i, o]", caller, callee, lp_html_cell(lp_number(e->percent))));
    }
    return json_pack("{s:o, s:o, s:b}", "functions", functions, "edges", edges, "isCut",
                     all->len > MOST_EDGES);
}
