#include "symbols/base/spans.h"
#include "base/search.h"

typedef struct {
    lp_span span;
    size_t order;
} layer;

struct lp_spans {
    GArray *layers;
    gboolean flat; /* sorted and disjoint */
};

lp_spans *lp_spans_new(void)
{
    lp_spans *spans = g_new0(lp_spans, 1);
    spans->layers = g_array_new(FALSE, FALSE, sizeof(layer));
    return spans;
}

void lp_spans_free(lp_spans *spans)
{
    if (!spans)
        return;
    g_array_unref(spans->layers);
    g_free(spans);
}

static void append(GArray *layers, lp_span span)
{
    layer added = {span, layers->len};
    g_array_append_val(layers, added);
}

void lp_spans_add(lp_spans *spans, uint64_t start, uint64_t end, size_t value)
{
    if (start >= end)
        return;
    append(spans->layers, (lp_span){start, end, value});
    spans->flat = FALSE;
}

static int by_start(const void *a, const void *b)
{
    const layer *left = a, *right = b;
    return (left->span.start > right->span.start) - (left->span.start < right->span.start);
}

static gboolean is_sorted(const GArray *layers)
{
    const layer *all = (const layer *)layers->data;

    for (size_t i = 1; i < layers->len; i++)
        if (all[i].span.start < all[i - 1].span.start)
            return FALSE;
    return TRUE;
}

/* One sweep over the addresses. `open` holds the layers begun so far, the winner on top. */
static GArray *flatten(GArray *layers)
{
    if (!is_sorted(layers))
        g_array_sort(layers, by_start);

    GArray *flat = g_array_sized_new(FALSE, FALSE, sizeof(layer), layers->len);
    g_autofree const layer **open = g_new(const layer *, layers->len);
    size_t depth = 0;
    uint64_t at = 0;
    for (size_t i = 0; i <= layers->len; i++) {
        const layer *next = i < layers->len ? &g_array_index(layers, layer, i) : NULL;
        uint64_t stop = next ? next->span.start : UINT64_MAX;
        while (depth && at < stop) {
            const lp_span *top = &open[depth - 1]->span;
            if (top->end <= at) {
                depth--;
                continue;
            }
            append(flat, (lp_span){at, MIN(top->end, stop), top->value});
            at = MIN(top->end, stop);
        }
        if (!next)
            break;
        at = stop;
        while (depth && open[depth - 1]->span.end <= at)
            depth--;
        size_t slot = depth++;
        for (; slot && open[slot - 1]->order > next->order; slot--)
            open[slot] = open[slot - 1];
        open[slot] = next;
    }
    return flat;
}

static gboolean ends_by(const void *item, uint64_t address)
{
    return ((const layer *)item)->span.end <= address;
}

static const GArray *flat_layers(lp_spans *spans)
{
    if (!spans->flat) {
        g_autoptr(GArray) layers = spans->layers;
        spans->layers = flatten(layers);
        spans->flat = TRUE;
    }
    return spans->layers;
}

const lp_span *lp_spans_at(lp_spans *spans, size_t index)
{
    const GArray *layers = flat_layers(spans);
    return index < layers->len ? &g_array_index(layers, layer, index).span : NULL;
}

const lp_span *lp_spans_from(lp_spans *spans, uint64_t address)
{
    const GArray *layers = flat_layers(spans);
    return lp_spans_at(spans, LP_ARRAY_COUNT_BEFORE(layers, layer, ends_by, address));
}

const lp_span *lp_spans_find(lp_spans *spans, uint64_t address)
{
    const lp_span *span = lp_spans_from(spans, address);
    return span && span->start <= address ? span : NULL;
}
