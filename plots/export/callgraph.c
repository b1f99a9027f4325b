/* Graphviz's DOT: a box for each function, and an arrow for each caller and callee. */
#include "plots/base/label.h"
#include "plots/export/export.h"

enum { MOST_NODES = 80, NAME_WIDTH = 48 };

#define LEAST_SHARE 0.005

typedef struct {
    const char *function, *module;
    double self, inclusive;
    unsigned number, open; /* how many of its calls the row at hand lies within */
} node;

typedef struct {
    const node *from, *to;
    double weight;
    unsigned open;
} edge;

/* Both begin with the two pointers that tell them apart. */
static guint hash_pair(const void *data)
{
    const void *const *pair = data;
    return g_direct_hash(pair[0]) * 1000003 + g_direct_hash(pair[1]);
}

static gboolean same_pair(const void *left, const void *right)
{
    return memcmp(left, right, 2 * sizeof(void *)) == 0;
}

typedef struct {
    GHashTable *set;
    GPtrArray *all;
} pairs;

static void *find(const pairs *p, const void *first, const void *second, size_t size)
{
    const void *key[] = {first, second};
    void *found = g_hash_table_lookup(p->set, key);
    if (!found) {
        g_hash_table_add(p->set, found = memcpy(g_malloc0(size), key, sizeof key));
        g_ptr_array_add(p->all, found);
    }
    return found;
}

typedef struct {
    int row;
    node *node;
    edge *edge;
} level;

/* A recursive function, or call, counts only where it is not within itself. */
static double add_up(const lp_export *export, const pairs *nodes, const pairs *edges)
{
    lp_tree_view view = lp_tree_view_of(export->tree);
    int self = lp_tree_column(export->tree, export->event, FALSE),
        all = lp_tree_column(export->tree, export->event, TRUE);
    g_autofree level *path = g_new(level, export->tree->rows->len + 1);
    double total = 0;
    for (unsigned row = 0, depth = 0; row < export->tree->rows->len; row++) {
        for (; depth && path[depth - 1].row != lp_tree_parent(&view, row); depth--) {
            path[depth - 1].node->open--;
            if (path[depth - 1].edge)
                path[depth - 1].edge->open--;
        }
        node *n = find(nodes, lp_tree_cell(&view, row, view.function).text,
                       lp_tree_cell(&view, row, view.module).text, sizeof *n);
        edge *e = depth ? find(edges, path[depth - 1].node, n, sizeof *e) : NULL;
        double own = fmax(lp_tree_cell(&view, row, self).number, 0),
               inclusive = fmax(lp_tree_cell(&view, row, all).number, own);
        total += own;
        n->self += own;
        n->inclusive += n->open++ ? 0 : inclusive;
        if (e)
            e->weight += e->open++ ? 0 : inclusive;
        path[depth++] = (level){(int)row, n, e};
    }
    return total;
}

/* Graphviz expands backslashes, and also HTML entities. */
static void put_text(FILE *out, const char *text)
{
    for (; *text; text++)
        if (*text == '&')
            fputs("&amp;", out);
        else
            fprintf(out, "%s%c", strchr("\"\\", *text) ? "\\" : "", *text);
}

/* Those that work themselves are kept first, then those that lead to much. */
static int compare_nodes(const void *left, const void *right)
{
    const node *a = *(node *const *)left, *b = *(node *const *)right;
    double x = 4 * a->self + a->inclusive, y = 4 * b->self + b->inclusive;
    return (x < y) - (x > y);
}

static void put_node(FILE *out, const node *n, double total)
{
    g_autofree char *name = lp_shorten_function(n->function, NAME_WIDTH);
    double heat = fmin(sqrt(fmax(n->self / total, 0)), 1);
    fprintf(out, "  n%u [label=\"", n->number);
    put_text(out, name);
    fprintf(out, "\\n%.1f%% (self %.1f%%)\" tooltip=\"", 100 * n->inclusive / total,
            100 * n->self / total);
    put_text(out, n->function);
    fprintf(out, "\" fillcolor=\"#f5%02x%02x\" fontsize=%.0f self=%.0f inclusive=%.0f]\n",
            (int)(245 - 110 * heat), (int)(245 - 205 * heat), 11 + 8 * heat, n->self, n->inclusive);
}

gboolean lp_export_callgraph(const lp_export *export, FILE *out, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) node_set = g_hash_table_new(hash_pair, same_pair),
                          edge_set = g_hash_table_new(hash_pair, same_pair);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(g_free),
                         edges = g_ptr_array_new_with_free_func(g_free);
    double total = add_up(export, &(pairs){node_set, nodes}, &(pairs){edge_set, edges}),
           left_out = total;
    g_ptr_array_sort(nodes, compare_nodes);
    fputs("digraph calls {\n  node [shape=box style=\"filled,rounded\" fontname=Arial "
          "color=\"#5c5c5c\"]\n"
          "  edge [fontname=Arial fontsize=10 color=\"#5c5c5c\"]\n",
          out);
    for (unsigned i = 0, shown = 0; i < nodes->len && shown < MOST_NODES; i++) {
        node *n = nodes->pdata[i];
        if (!(n->inclusive > LEAST_SHARE * total))
            continue;
        n->number = ++shown;
        left_out -= n->self;
        put_node(out, n, total);
    }
    for (unsigned i = 0; i < edges->len; i++) {
        const edge *e = edges->pdata[i];
        if (e->from->number && e->to->number && e->weight > LEAST_SHARE / 5 * total)
            fprintf(out, "  n%u -> n%u [label=\" %.1f%%\" penwidth=%.1f]\n", e->from->number,
                    e->to->number, 100 * e->weight / total, 0.6 + 4 * e->weight / total);
    }
    fputs("  labelloc=t fontname=Arial label=\"", out);
    put_text(out, export->event->column);
    fprintf(out,
            ": inclusive and self shares; %.1f%% is in functions not shown\" total=%.0f "
            "omitted=%.0f\n}\n",
            total > 0 ? 100 * left_out / total : 0, total, left_out);
    return TRUE;
}
