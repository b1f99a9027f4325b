#include "sampling/ceilings/kept.h"

#include "sampling/ceilings/kernels.h"
#include "sampling/ceilings/surroundings.h"
#include "sampling/ceilings/workload.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#define GROUP "ceilings"
enum { MOST_FILE_BYTES = 4096 };

/* GLib would ask the user database for a missing home, which can take long on a cluster. */
static char *folder(void)
{
    const char *chosen = g_getenv("LASTPROF_CEILINGS");
    if (chosen && *chosen)
        return g_strdup(chosen);

    const char *cache = g_getenv("XDG_CACHE_HOME"), *home = g_getenv("HOME");
    if (cache && g_path_is_absolute(cache))
        return g_build_filename(cache, "lastprof", NULL);
    if (home && g_path_is_absolute(home))
        return g_build_filename(home, ".cache", "lastprof", NULL);
    return NULL;
}

static const char *info_on(hwloc_obj_t cpu, const char *name)
{
    for (hwloc_obj_t at = cpu; at; at = at->parent)
        if (hwloc_obj_get_info_by_name(at, name))
            return hwloc_obj_get_info_by_name(at, name);
    return "-";
}

/* Nothing in it depends on how much of the machine a job was given. */
static char *describe_machine(const lp_topology *topology, const lp_cpuset *cpus)
{
    static const char *const names[] = {"CPUModel", "CPUFamilyNumber", "CPUModelNumber",
                                        "CPUImplementer", "CPUPart"};
    hwloc_obj_t cpu = lp_fastest_cpu(topology, cpus);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_string_append_printf(text, "%s ", info_on(cpu, names[i]));

    lp_kernels kernels[LP_MOST_KERNELS];
    lp_usable_kernels(kernels);
    int nodes = hwloc_bitmap_weight(hwloc_topology_get_complete_nodeset(topology->hwloc));
    g_string_append_printf(text, "%s, %u CPUs, %d NUMA nodes, caches", kernels[0].vectors,
                           lp_online_cpus(topology), nodes);
    for (unsigned level = LP_FROM_L1; level <= LP_FROM_L3; level++)
        g_string_append_printf(text, " %" PRIu64, lp_cache_bytes(cpu, level));
    return g_string_free(text, FALSE);
}

char *lp_kept_ceilings_path(const lp_topology *topology, const lp_cpuset *cpus,
                            gboolean of_all_cores)
{
    g_autofree char *dir = folder();
    if (!dir)
        return NULL;

    g_autofree char *machine = describe_machine(topology, cpus);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, machine, -1);
    return g_strdup_printf("%s/ceilings-%.16s-%s", dir, hash,
                           of_all_cores ? "all-cores" : "one-core");
}

static gboolean read_figures(GKeyFile *file, lp_ceilings *ceilings)
{
    for (lp_limit limit = LP_PEAK; limit < LP_LIMITS; limit++) {
        g_autofree char *text = g_key_file_get_value(file, GROUP, lp_limit_name(limit), NULL);
        guint64 figure = 0;
        if (!text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT64, &figure, NULL))
            return FALSE;
        ceilings->per_second[limit] = (double)figure;
    }

    /* This comes last, so a file that is cut lacks it. */
    g_autofree char *vectors = g_key_file_get_value(file, GROUP, "vectors", NULL);
    int threads = g_key_file_get_integer(file, GROUP, "threads", NULL);
    ceilings->vectors = g_intern_string(vectors);
    ceilings->threads = threads;
    return vectors && threads > 0 && ceilings->per_second[LP_PEAK] > 0;
}

gboolean lp_recall_ceilings(const lp_topology *topology, const lp_cpuset *cpus,
                            gboolean of_all_cores, lp_ceilings *ceilings)
{
    g_autofree char *path = lp_kept_ceilings_path(topology, cpus, of_all_cores);
    struct stat status;
    if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        status.st_size > MOST_FILE_BYTES)
        return FALSE;

    g_autoptr(GKeyFile) file = g_key_file_new();
    *ceilings = (lp_ceilings){.of_all_cores = of_all_cores};
    return g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL) &&
           read_figures(file, ceilings);
}

gboolean lp_keep_ceilings(const lp_topology *topology, const lp_cpuset *cpus,
                          const lp_ceilings *ceilings, GError **error)
{
    g_autofree char *path = lp_kept_ceilings_path(topology, cpus, ceilings->of_all_cores);
    if (ceilings->why_untypical || !path) {
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                            path ? ceilings->why_untypical : "HOME is not set");
        return FALSE;
    }

    g_autofree char *dir = g_path_get_dirname(path);
    if (g_mkdir_with_parents(dir, 0700) < 0) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot make %s: %s", dir,
                    g_strerror(errno));
        return FALSE;
    }

    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autofree char *machine = describe_machine(topology, cpus);
    g_key_file_set_string(file, GROUP, "machine", machine);
    g_key_file_set_uint64(file, GROUP, "threads", ceilings->threads);
    for (lp_limit limit = LP_PEAK; limit < LP_LIMITS; limit++)
        g_key_file_set_uint64(file, GROUP, lp_limit_name(limit),
                              (uint64_t)ceilings->per_second[limit]);
    g_key_file_set_string(file, GROUP, "vectors", ceilings->vectors);
    return g_key_file_save_to_file(file, path, error);
}
