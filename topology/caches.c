#include "topology/caches.h"

lp_caches lp_caches_of(const lp_topology *topology, const lp_cpuset *cpus)
{
    lp_caches caches = {0};
    hwloc_obj_t at = cpus ? hwloc_get_pu_obj_by_os_index(topology->hwloc, hwloc_bitmap_first(cpus))
                          : hwloc_get_obj_by_type(topology->hwloc, HWLOC_OBJ_PU, 0);
    for (; at; at = at->parent) {
        if (!hwloc_obj_type_is_dcache(at->type) || !at->attr->cache.size)
            continue;
        const struct hwloc_cache_attr_s *own = &at->attr->cache;
        /* Associativity is 0 if unknown and -1 if full. */
        lp_cache cache = {own->size, own->associativity > 0 ? own->associativity : 8,
                          own->linesize ? own->linesize : 64};
        *(own->depth == 1 ? &caches.data : &caches.last) = cache;
    }
    return caches;
}

static void take_cache(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
                       const char **names, const char **values, void *data,
                       G_GNUC_UNUSED GError **error)
{
    static const char *const types[LP_CACHE_LEVELS] = {"L1Cache", "L2Cache", "L3Cache"};
    lp_cache_levels *found = data;
    lp_cache cache = {.ways = 8, .line_bytes = 64};
    unsigned level = LP_CACHE_LEVELS;

    for (; *names && g_str_equal(element, "object"); names++, values++) {
        int64_t number = g_ascii_strtoll(*values, NULL, 10);

        for (unsigned i = 0; i < LP_CACHE_LEVELS && g_str_equal(*names, "type"); i++)
            if (g_str_equal(*values, types[i]))
                level = i;
        if (number > 0 && g_str_equal(*names, "cache_size"))
            cache.size_bytes = number;
        if (number > 0 && g_str_equal(*names, "cache_associativity"))
            cache.ways = MIN(number, 64);
        if (number > 0 && g_str_equal(*names, "cache_linesize"))
            cache.line_bytes = MIN(number, 256);
    }

    if (level < LP_CACHE_LEVELS && found->counts[level]++ == 0)
        found->levels[level] = cache;
}

lp_cache_levels lp_cache_levels_in(const char *xml)
{
    static const GMarkupParser parser = {.start_element = take_cache};
    lp_cache_levels found = {0};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &found, NULL);

    g_markup_parse_context_parse(context, xml, -1, NULL);
    return found;
}

lp_cache lp_cache_simulable(lp_cache cache)
{
    enum { MOST_BYTES = 1 << 30, MOST_WAYS = 32 };
    unsigned line = 1U << (g_bit_storage(CLAMP(cache.line_bytes, 32, 256)) - 1);
    uint64_t lines = CLAMP(cache.size_bytes, 2 * line, MOST_BYTES) / line;
    uint64_t sets = UINT64_C(1) << (g_bit_storage(lines / CLAMP(cache.ways, 1, MOST_WAYS)) - 1);
    unsigned ways = (unsigned)((lines + sets / 2) / sets);
    return (lp_cache){sets * ways * line, ways, line};
}
