/* The input is a file of kept ceilings. */
#include "sampling/ceilings/kept.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static lp_topology *topology;
    lp_fuzz_start_afresh();
    if (!topology) {
        g_setenv("LASTPROF_CEILINGS", "kept", TRUE);
        topology = lp_topology_open(NULL, NULL);
    }

    const lp_cpuset *cpus = hwloc_topology_get_topology_cpuset(topology->hwloc);
    g_autofree char *path = lp_kept_ceilings_path(topology, cpus, FALSE);

    /* This value is interned, and GLib leaks its table whenever thousands more have been. */
    g_autoptr(GString) file = g_string_new_len((const char *)data, (gssize)size);
    if (memmem(data, size, "vectors", strlen("vectors")))
        g_string_append(file, "\n[ceilings]\nvectors=AVX\n");
    lp_fuzz_write(path, file->str, file->len);

    lp_ceilings ceilings;
    if (!lp_recall_ceilings(topology, cpus, FALSE, &ceilings))
        return 0;

    g_assert_true(ceilings.threads > 0 && ceilings.per_second[LP_PEAK] > 0);
    g_assert_nonnull(ceilings.vectors);
    for (lp_limit limit = LP_PEAK; limit < LP_LIMITS; limit++)
        g_assert_true(ceilings.per_second[limit] >= 0);
    return 0;
}
