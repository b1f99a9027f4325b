#include "sampling/ceilings/workload.h"

#include "sampling/ceilings/kernels.h"

/* Of all threads together, since a guest is not always told the true size of the last cache. */
#define USUAL_MEMORY_BYTES (UINT64_C(512) << 20)

hwloc_obj_t lp_fastest_cpu(const lp_topology *topology, const lp_cpuset *allowed)
{
    int cpu = hwloc_bitmap_first(allowed);
#if HWLOC_API_VERSION >= 0x20400
    /* The kinds are in rising order of performance, where hwloc knows that. */
    g_autoptr(lp_cpuset) of_kind = hwloc_bitmap_alloc();
    for (int kind = 0; kind < hwloc_cpukinds_get_nr(topology->hwloc, 0); kind++) {
        int efficiency = -1;
        hwloc_cpukinds_get_info(topology->hwloc, kind, of_kind, &efficiency, NULL, NULL, 0);
        hwloc_bitmap_and(of_kind, of_kind, allowed);
        if (efficiency >= 0 && !hwloc_bitmap_iszero(of_kind))
            cpu = hwloc_bitmap_first(of_kind);
    }
#endif
    return hwloc_get_pu_obj_by_os_index(topology->hwloc, cpu);
}

static hwloc_obj_t cache_of(hwloc_obj_t cpu, unsigned level)
{
    for (hwloc_obj_t at = cpu; at; at = at->parent)
        if (hwloc_obj_type_is_dcache(at->type) && at->attr->cache.depth == level)
            return at;
    return NULL;
}

uint64_t lp_cache_bytes(hwloc_obj_t cpu, unsigned level)
{
    hwloc_obj_t cache = cache_of(cpu, level);
    return cache ? cache->attr->cache.size : 0;
}

/* One thread's part of a cache, when all the `used` CPUs are at work. */
static uint64_t own_cache_bytes(hwloc_obj_t cpu, unsigned level, const lp_cpuset *used)
{
    hwloc_obj_t cache = cache_of(cpu, level);
    if (!cache)
        return 0;

    g_autoptr(lp_cpuset) sharers = hwloc_bitmap_alloc();
    hwloc_bitmap_and(sharers, cache->cpuset, used);
    return cache->attr->cache.size / hwloc_bitmap_weight(sharers);
}

/* Too much for the cache before it, and yet well within this one. A cache that is hardly larger
 * than the one before holds only what that evicts, so their sizes add up. */
static uint64_t bytes_for_cache(uint64_t own_bytes, uint64_t inner_bytes)
{
    if (!inner_bytes)
        return own_bytes / 2;

    uint64_t bytes = CLAMP(own_bytes / 2, 2 * inner_bytes, 4 * inner_bytes);
    bytes = MIN(bytes, inner_bytes + own_bytes * 3 / 4);
    return bytes >= inner_bytes * 3 / 2 ? bytes : 0;
}

static uint64_t in_whole_blocks(uint64_t bytes)
{
    return bytes - bytes % LP_KERNEL_BLOCK_BYTES;
}

static lp_share plan_share(hwloc_obj_t cpu, const lp_cpuset *used, uint64_t room_bytes)
{
    enum { DEEPEST_CACHE = 5 };
    unsigned threads = hwloc_bitmap_weight(used);
    uint64_t most_bytes = room_bytes / 2 / threads;
    lp_share share = {.cpu = (int)cpu->os_index};

    uint64_t inner_bytes = 0, all_caches_bytes = 0;
    for (unsigned level = 1; level <= DEEPEST_CACHE; level++) {
        uint64_t own_bytes = own_cache_bytes(cpu, level, used);
        uint64_t bytes = bytes_for_cache(own_bytes, inner_bytes);
        gboolean knows_inner = level == 1 || inner_bytes;
        if (level <= LP_FROM_L3 && knows_inner && bytes <= most_bytes)
            share.bytes[level] = in_whole_blocks(bytes);

        inner_bytes = own_bytes;
        all_caches_bytes += own_bytes;
    }

    uint64_t usual_bytes = USUAL_MEMORY_BYTES / threads;
    uint64_t bytes = MIN(MAX(4 * all_caches_bytes, usual_bytes), most_bytes);
    share.least_memory_bytes = MAX(3 * all_caches_bytes, usual_bytes / 4);
    if (bytes >= share.least_memory_bytes)
        share.bytes[LP_FROM_MEMORY] = in_whole_blocks(bytes);
    return share;
}

static lp_cpuset *one_of_each_core(const lp_topology *topology, const lp_cpuset *allowed)
{
    lp_cpuset *chosen = hwloc_bitmap_alloc();
    int last_core = -1;
    for (unsigned i = 0; i < topology->cpus->len; i++) {
        const lp_cpu *cpu = &g_array_index(topology->cpus, lp_cpu, i);
        gboolean is_new_core = cpu->core < 0 || cpu->core != last_core;
        if (is_new_core && hwloc_bitmap_isset(allowed, cpu->cpu)) {
            hwloc_bitmap_set(chosen, cpu->cpu);
            last_core = cpu->core;
        }
    }
    return chosen;
}

GArray *lp_plan_workload(const lp_topology *topology, const lp_cpuset *allowed,
                         gboolean of_all_cores, uint64_t room_bytes)
{
    g_autoptr(lp_cpuset) used = of_all_cores
                                    ? one_of_each_core(topology, allowed)
                                    : hwloc_bitmap_dup(lp_fastest_cpu(topology, allowed)->cpuset);

    GArray *shares = g_array_new(FALSE, FALSE, sizeof(lp_share));
    for (int cpu = -1; (cpu = hwloc_bitmap_next(used, cpu)) >= 0;) {
        lp_share share =
            plan_share(hwloc_get_pu_obj_by_os_index(topology->hwloc, cpu), used, room_bytes);
        g_array_append_val(shares, share);
    }
    return shares;
}
