#include "analysis/sums/site_pool.h"

enum { MOST_BYTES = 8 << 20 };

typedef struct {
    lp_code *code;
    const lp_frame *stack;
    uint64_t offset;
    lp_site_kind kind;
    unsigned circumstances;

    const lp_part *part;
    const lp_thread_record *thread;
    lp_tally tallies[]; /* of the measured events */
} pooled;

struct lp_site_pool {
    unsigned events;
    GArray *measured; /* the indexes of the events that can have samples */
    GHashTable *set;
    GPtrArray *all;
};

static guint hash_pooled(const void *data)
{
    const pooled *site = data;
    uint64_t mixed = (GPOINTER_TO_SIZE(site->stack) * 31 + GPOINTER_TO_SIZE(site->code)) * 1000003 +
                     site->offset;
    return (guint)(mixed * 0x9e3779b97f4a7c15 >> 32);
}

static gboolean same_pooled(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(pooled, part)) == 0;
}

lp_site_pool *lp_site_pool_new(const lp_profile *profile)
{
    lp_site_pool *pool = g_new(lp_site_pool, 1);
    *pool = (lp_site_pool){.events = profile->events->len,
                           .measured = g_array_new(FALSE, FALSE, sizeof(unsigned)),
                           .set = g_hash_table_new(hash_pooled, same_pooled),
                           .all = g_ptr_array_new_with_free_func(g_free)};

    for (unsigned i = 0; i < pool->events; i++)
        if (!((const lp_profile_event *)profile->events->pdata[i])->missing)
            g_array_append_val(pool->measured, i);
    return pool;
}

void lp_site_pool_free(lp_site_pool *pool)
{
    g_array_unref(pool->measured);
    g_hash_table_unref(pool->set);
    g_ptr_array_unref(pool->all);
    g_free(pool);
}

static size_t site_bytes(const lp_site_pool *pool)
{
    return sizeof(pooled) + pool->measured->len * sizeof(lp_tally);
}

void lp_site_pool_add(lp_site_pool *pool, const lp_site *site, unsigned circumstances,
                      const lp_tally *tallies)
{
    pooled wanted = {site->code,    site->stack, site->offset, site->kind,
                     circumstances, site->part,  site->thread};
    pooled *found = g_hash_table_lookup(pool->set, &wanted);
    if (!found) {
        found = g_malloc0(site_bytes(pool));
        *found = wanted;
        g_hash_table_add(pool->set, found);
        g_ptr_array_add(pool->all, found);
    }

    for (unsigned i = 0; i < pool->measured->len; i++) {
        const lp_tally *more = &tallies[g_array_index(pool->measured, unsigned, i)];
        if (more->samples || more->weight)
            lp_tally_join(&found->tallies[i], more);
    }
}

gboolean lp_site_pool_is_full(const lp_site_pool *pool)
{
    return pool->all->len * site_bytes(pool) >= MOST_BYTES;
}

void lp_site_pool_drain(lp_site_pool *pool, lp_pooled_visitor *visit, void *data)
{
    static const lp_sample no_fields;
    if (pool->all->len == 0)
        return;

    g_autofree lp_tally *tallies = g_new0(lp_tally, pool->events);
    for (unsigned i = 0; i < pool->all->len; i++) {
        const pooled *from = pool->all->pdata[i];
        for (unsigned event = 0; event < pool->measured->len; event++)
            tallies[g_array_index(pool->measured, unsigned, event)] = from->tallies[event];

        lp_site site = {.part = from->part,
                        .fields = &no_fields,
                        .thread = from->thread,
                        .code = from->code,
                        .offset = from->offset,
                        .stack = from->stack,
                        .kind = from->kind};
        visit(site, tallies, data);
    }

    g_hash_table_remove_all(pool->set);
    g_ptr_array_set_size(pool->all, 0);
}
