#include "sampling/ceilings/ceilings.h"

#include "sampling/base/clock.h"
#include "sampling/ceilings/surroundings.h"
#include "sampling/ceilings/trials.h"

const char *lp_limit_name(lp_limit limit)
{
    static const char *const names[LP_LIMITS] = {"peak", "L1", "L2", "L3", "memory"};
    return names[limit];
}

static gboolean was_busy(const lp_topology *topology, const lp_trials *trials, double others_cpus)
{
    double harmless_cpus = 0.2 + 0.05 * lp_online_cpus(topology);
    return trials->was_crowded_out || trials->cpu_share < 0.9 || others_cpus > harmless_cpus;
}

static gboolean has_local_memory(const lp_topology *topology, const GArray *shares)
{
    g_autoptr(lp_cpuset) used = hwloc_bitmap_alloc();
    for (unsigned i = 0; i < shares->len; i++)
        hwloc_bitmap_set(used, g_array_index(shares, lp_share, i).cpu);
    return lp_has_local_memory(topology, used);
}

gboolean lp_measure_ceilings(const lp_topology *topology, const lp_cpuset *allowed,
                             gboolean of_all_cores, lp_ceilings *ceilings, GError **error)
{
    lp_kernels kernels[LP_MOST_KERNELS];
    if (!lp_usable_kernels(kernels)) {
        g_set_error(error, LP_TOPOLOGY_ERROR, 0,
                    "ceilings are only measured on x86-64 and AArch64");
        return FALSE;
    }

    g_autoptr(GArray) shares =
        lp_plan_workload(topology, allowed, of_all_cores, lp_memory_room_bytes("/"));

    uint64_t start_ns = lp_now_ns();
    double others_before = lp_others_cpu_seconds();
    lp_trials trials;
    if (!lp_run_trials(topology, &kernels[0], shares, &trials, error)) {
        g_prefix_error(error, "cannot measure the ceilings: ");
        return FALSE;
    }
    double seconds = (double)(lp_now_ns() - start_ns) / 1e9;
    double others_cpus = (lp_others_cpu_seconds() - others_before) / seconds;

    *ceilings = (lp_ceilings){
        .of_all_cores = of_all_cores, .threads = shares->len, .vectors = kernels[0].vectors};
    memcpy(ceilings->per_second, trials.per_second, sizeof trials.per_second);
    memcpy(ceilings->bytes, trials.bytes, sizeof trials.bytes);

    if (of_all_cores && !lp_covers_machine(topology, allowed))
        ceilings->why_untypical = "only some of the machine's cores are allowed";
    else if (!has_local_memory(topology, shares))
        ceilings->why_untypical = "the memory is bound to other NUMA nodes than the nearest";
    else if (trials.lacks_memory)
        ceilings->why_untypical = "too little memory could be had to outgrow the caches";
    else if (was_busy(topology, &trials, others_cpus))
        ceilings->why_untypical = "the machine was busy";
    return TRUE;
}

void lp_write_ceilings(lp_writer *writer, const lp_ceilings *ceilings)
{
    for (lp_limit limit = LP_PEAK; limit < LP_LIMITS; limit++) {
        lp_ceiling_record record = {limit, ceilings->of_all_cores, ceilings->threads,
                                    (uint64_t)ceilings->per_second[limit], ceilings->vectors};
        if (record.per_second)
            lp_writer_put(writer, LP_CEILING, &record);
    }
}
