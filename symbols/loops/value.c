#include "symbols/loops/value.h"

/* Larger factors belong to hashes and to divisions by a constant. These limits also keep every
 * product of two numbers from overflowing. */
#define MOST_FACTOR (INT64_C(1) << 28)
#define MOST_CONSTANT (INT64_C(1) << 34)

struct lp_values {
    GHashTable *values;
    GPtrArray *unknowns;
    GHashTable *products; /* the sum of two different unknowns, or twice one -> their product */
};

typedef struct {
    int64_t constant;
    unsigned count;
    lp_term terms[2 * LP_MOST_TERMS];
} draft;

static guint hash_value(const void *data)
{
    const lp_value *value = data;
    guint hash = (guint)value->constant;

    for (unsigned i = 0; i < value->count; i++)
        hash = hash * 1000003 + value->terms[i].unknown->id * 8191 + (guint)value->terms[i].factor;
    return hash;
}

static gboolean same_value(const void *left, const void *right)
{
    const lp_value *a = left, *b = right;

    return a->constant == b->constant && a->count == b->count &&
           memcmp(a->terms, b->terms, a->count * sizeof(lp_term)) == 0;
}

lp_values *lp_values_new(void)
{
    lp_values *values = g_new(lp_values, 1);

    values->values = g_hash_table_new_full(hash_value, same_value, g_free, NULL);
    values->unknowns = g_ptr_array_new_with_free_func(g_free);
    values->products = g_hash_table_new(NULL, NULL);
    return values;
}

void lp_values_free(lp_values *values)
{
    g_hash_table_unref(values->values);
    g_ptr_array_unref(values->unknowns);
    g_hash_table_unref(values->products);
    g_free(values);
}

static const lp_value *intern(lp_values *values, const draft *made)
{
    if (made->count > LP_MOST_TERMS || made->constant > MOST_CONSTANT ||
        made->constant < -MOST_CONSTANT)
        return NULL;
    for (unsigned i = 0; i < made->count; i++)
        if (ABS(made->terms[i].factor) > MOST_FACTOR)
            return NULL;

    lp_value *value = g_malloc(sizeof(lp_value) + made->count * sizeof(lp_term));
    value->constant = made->constant;
    value->count = made->count;
    memcpy(value->terms, made->terms, made->count * sizeof(lp_term));

    const lp_value *known = g_hash_table_lookup(values->values, value);
    if (known) {
        g_free(value);
        return known;
    }
    g_hash_table_add(values->values, value);
    return value;
}

lp_unknown *lp_unknown_new(lp_values *values, lp_unknown model)
{
    lp_unknown *unknown = g_new(lp_unknown, 1);

    *unknown = model;
    g_ptr_array_add(values->unknowns, unknown);
    unknown->id = values->unknowns->len;
    return unknown;
}

const lp_value *lp_value_of(lp_values *values, const lp_unknown *unknown)
{
    return intern(values, &(draft){.count = 1, .terms = {{unknown, 1}}});
}

const lp_value *lp_constant(lp_values *values, int64_t constant)
{
    return intern(values, &(draft){.constant = constant});
}

const lp_value *lp_add_multiple(lp_values *values, const lp_value *sum, const lp_value *more,
                                int64_t factor)
{
    if (!sum || !more || factor > MOST_FACTOR || factor < -MOST_FACTOR)
        return NULL;

    draft made = {.constant = sum->constant + factor * more->constant};
    for (unsigned i = 0, j = 0; i < sum->count || j < more->count;) {
        unsigned left = i < sum->count ? sum->terms[i].unknown->id : G_MAXUINT;
        unsigned right = j < more->count ? more->terms[j].unknown->id : G_MAXUINT;
        lp_term term = {0};

        if (left <= right)
            term = sum->terms[i++];
        if (right <= left) {
            term.unknown = more->terms[j].unknown;
            term.factor += factor * more->terms[j++].factor;
        }
        if (term.factor)
            made.terms[made.count++] = term;
    }
    return intern(values, &made);
}

const lp_value *lp_scale(lp_values *values, const lp_value *value, int64_t factor)
{
    return lp_add_multiple(values, lp_constant(values, 0), value, factor);
}

static unsigned depth_of(const lp_loop *loop)
{
    return loop ? loop->depth : 0;
}

static const lp_value *product_of(lp_values *values, const lp_unknown *a, const lp_unknown *b)
{
    const lp_value *left = lp_value_of(values, a), *right = lp_value_of(values, b);
    const lp_value *key = lp_add_multiple(values, left, right, 1);
    const lp_unknown *product = g_hash_table_lookup(values->products, key);

    if (!product) {
        const lp_loop *loop = depth_of(a->loop) > depth_of(b->loop) ? a->loop : b->loop;
        product = lp_unknown_new(
            values,
            (lp_unknown){.kind = LP_UNKNOWN_PRODUCT, .loop = loop, .inputs = {left, right}});
        g_hash_table_insert(values->products, (void *)key, (void *)product);
    }
    return lp_value_of(values, product);
}

/* It is multiplied out, so that (i + 1) * n and i * n + n are the same. */
const lp_value *lp_multiply(lp_values *values, const lp_value *left, const lp_value *right)
{
    if (!left || !right)
        return NULL;
    if (lp_is_constant(right))
        return lp_scale(values, left, right->constant);

    const lp_value *sum = lp_scale(values, right, left->constant);
    for (unsigned i = 0; sum && i < left->count; i++) {
        const lp_unknown *unknown = left->terms[i].unknown;
        const lp_value *part = lp_scale(values, lp_value_of(values, unknown), right->constant);

        for (unsigned j = 0; j < right->count; j++)
            part =
                lp_add_multiple(values, part, product_of(values, unknown, right->terms[j].unknown),
                                right->terms[j].factor);
        sum = lp_add_multiple(values, sum, part, left->terms[i].factor);
    }
    return sum;
}

int64_t lp_factor_in(const lp_value *value, const lp_unknown *unknown)
{
    for (unsigned i = 0; i < value->count; i++)
        if (value->terms[i].unknown == unknown)
            return value->terms[i].factor;
    return 0;
}

const lp_value *lp_substitute(lp_values *values, const lp_value *value, const lp_unknown *unknown,
                              const lp_value *replacement)
{
    int64_t factor = value ? lp_factor_in(value, unknown) : 0;
    if (!factor)
        return value;

    const lp_value *rest = lp_add_multiple(values, value, lp_value_of(values, unknown), -factor);
    return lp_add_multiple(values, rest, replacement, factor);
}

gboolean lp_is_multiple(const lp_value *value, const lp_value *unit, int64_t *above, int64_t *below)
{
    *above = value->count ? value->terms[0].factor : 0;
    *below = unit->terms[0].factor;
    if (value->count == 0)
        return TRUE;
    if (value->count != unit->count)
        return FALSE;

    for (unsigned i = 0; i < value->count; i++)
        if (value->terms[i].unknown != unit->terms[i].unknown ||
            value->terms[i].factor * *below != unit->terms[i].factor * *above)
            return FALSE;
    return TRUE;
}
