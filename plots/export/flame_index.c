#include "plots/export/flame_index.h"

#include "plots/base/text.h"

#include <jansson.h>
#include <math.h>

enum { NAMES_PER_FRAME = 2, HIDDEN_PER_FRAME = 10, NAME_WIDTH = 400 };

typedef struct {
    const char *name;
    double weight;
    unsigned open; /* its calls on the way to the current one */
    unsigned index;
} total;

static int heaviest_total_first(const void *left, const void *right)
{
    const total *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static int heaviest_call_first(const void *left, const void *right)
{
    const lp_flame_call *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

/* The heaviest first. A recursion counts once. Fills `by_name`. */
static GPtrArray *add_up(const lp_flame_call *calls, unsigned count, GHashTable *by_name)
{
    GPtrArray *totals = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (const lp_flame_call *call = calls; call < calls + count; call++) {
        while (path->len > 0 && path->len >= call->depth)
            ((total *)g_ptr_array_remove_index(path, path->len - 1))->open--;

        total *sum = g_hash_table_lookup(by_name, call->name);
        if (!sum) {
            sum = g_new0(total, 1);
            sum->name = call->name;
            g_hash_table_insert(by_name, (void *)call->name, sum);
            g_ptr_array_add(totals, sum);
        }
        if (sum->open++ == 0)
            sum->weight += call->weight;
        g_ptr_array_add(path, sum);
    }

    g_ptr_array_sort(totals, heaviest_total_first);
    for (unsigned i = 0; i < totals->len; i++)
        ((total *)totals->pdata[i])->index = i;
    return totals;
}

static gboolean is_hidden(const lp_flame_call *call)
{
    return !call->is_drawn && call->weight > 0;
}

static json_t *weight_of(double weight)
{
    return weight < 0x1p62 ? json_integer(llround(weight)) : json_integer(0);
}

char *lp_flame_index(const lp_flame_call *calls, unsigned count, unsigned most_drawn)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++)
        if (is_hidden(&calls[i]))
            g_ptr_array_add(order, (void *)&calls[i]);
    if (order->len == 0)
        return NULL;

    /* The sort is stable, so a call is kept only with its callers. */
    g_ptr_array_sort(order, heaviest_call_first);
    g_autofree gboolean *is_kept = g_new0(gboolean, count + 1);
    for (unsigned i = 0; i < MIN(order->len, HIDDEN_PER_FRAME * most_drawn); i++)
        is_kept[(const lp_flame_call *)order->pdata[i] - calls] = TRUE;

    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) totals = add_up(calls, count, by_name);
    unsigned name_count = MIN(totals->len, NAMES_PER_FRAME * most_drawn);
    json_t *names = json_array(), *weights = json_array(), *hidden = json_array();
    for (unsigned i = 0; i < name_count; i++) {
        const total *sum = totals->pdata[i];
        g_autofree char *name = lp_shorten(sum->name, NAME_WIDTH);
        json_array_append_new(names, json_string(name));
        json_array_append_new(weights, weight_of(sum->weight));
    }

    unsigned drawn = 0;
    for (unsigned i = 0; i < count; i++) {
        drawn += calls[i].is_drawn;
        if (!is_kept[i])
            continue;

        const total *sum = g_hash_table_lookup(by_name, calls[i].name);
        json_array_append_new(hidden, json_pack("[i, i, i, o]", drawn, calls[i].depth, sum->index,
                                                weight_of(calls[i].weight)));
    }

    json_auto_t *index = json_pack("{s:o, s:o, s:o, s:b, s:b}", "names", names, "totals", weights,
                                   "hidden", hidden, "hasAllNames", name_count == totals->len,
                                   "hasAllCalls", json_array_size(hidden) == order->len);
    return json_dumps(index, JSON_COMPACT);
}
