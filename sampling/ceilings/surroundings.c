#include "sampling/ceilings/surroundings.h"

#include <time.h>
#include <unistd.h>

/* "" if it cannot be read. */
static char *read_text(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* The number after `label` in a file, or `otherwise`. */
static uint64_t read_number(const char *dir, const char *name, const char *label,
                            uint64_t otherwise)
{
    g_autofree char *text = read_text(dir, name);
    const char *found = strstr(text, label);
    if (!found)
        return otherwise;

    const char *digits = found + strlen(label);
    char *end = NULL;
    uint64_t number = g_ascii_strtoull(digits, &end, 10);
    return end == digits ? otherwise : number;
}

typedef struct {
    const char *controller; /* as in /proc/self/cgroup */
    const char *mount, *limits[2], *usage;
    const char *reclaimable; /* in memory.stat: cached files, which count as used */
} cgroup_version;

static const cgroup_version cgroup_versions[] = {
    {"", "sys/fs/cgroup", {"memory.max", "memory.high"}, "memory.current", "\ninactive_file "},
    {"memory",
     "sys/fs/cgroup/memory",
     {"memory.limit_in_bytes", "memory.memsw.limit_in_bytes"},
     "memory.usage_in_bytes",
     "\ntotal_inactive_file "},
};

static uint64_t room_in(const char *dir, const cgroup_version *version)
{
    uint64_t first_limit = read_number(dir, version->limits[0], "", UINT64_MAX);
    uint64_t second_limit = read_number(dir, version->limits[1], "", UINT64_MAX);
    uint64_t limit = MIN(first_limit, second_limit);

    uint64_t used = read_number(dir, version->usage, "", 0);
    uint64_t reclaimable = read_number(dir, "memory.stat", version->reclaimable, 0);
    used -= MIN(used, reclaimable);
    return limit - MIN(limit, used);
}

/* Any ancestor may set the limit. In a container only the top one may be there. */
static uint64_t room_in_cgroup(const char *root, const cgroup_version *version, const char *path)
{
    uint64_t room = UINT64_MAX;
    g_autofree char *ancestor = g_strdup(path);
    for (char *slash = ancestor + strlen(ancestor); slash; slash = strrchr(ancestor, '/')) {
        *slash = '\0';
        g_autofree char *dir = g_build_filename(root, version->mount, ancestor, NULL);
        uint64_t here = room_in(dir, version);
        room = MIN(room, here);
    }
    return room;
}

uint64_t lp_memory_room_bytes(const char *root)
{
    uint64_t room = read_number(root, "proc/meminfo", "MemAvailable:", UINT64_MAX / 1024) * 1024;

    g_autofree char *memberships = read_text(root, "proc/self/cgroup");
    g_auto(GStrv) lines = g_strsplit(memberships, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        for (size_t i = 0; g_strv_length(fields) == 3 && i < G_N_ELEMENTS(cgroup_versions); i++) {
            if (g_str_equal(fields[1], cgroup_versions[i].controller)) {
                uint64_t here = room_in_cgroup(root, &cgroup_versions[i], fields[2]);
                room = MIN(room, here);
            }
        }
    }
    return room;
}

unsigned lp_online_cpus(const lp_topology *topology)
{
    g_autofree char *list = read_text("/sys/devices/system/cpu", "online");
    g_autoptr(lp_cpuset) online = hwloc_bitmap_alloc();
    if (hwloc_bitmap_list_sscanf(online, g_strstrip(list)) == 0 && hwloc_bitmap_weight(online) > 0)
        return hwloc_bitmap_weight(online);
    return hwloc_bitmap_weight(hwloc_topology_get_complete_cpuset(topology->hwloc));
}

gboolean lp_covers_machine(const lp_topology *topology, const lp_cpuset *cpus)
{
    /* hwloc leaves out what the cgroup withholds. */
    if (topology->cpus->len < lp_online_cpus(topology))
        return FALSE;

    int depth = hwloc_get_type_or_below_depth(topology->hwloc, HWLOC_OBJ_CORE);
    hwloc_obj_t core = NULL;
    while ((core = hwloc_get_next_obj_by_depth(topology->hwloc, depth, core)))
        if (!hwloc_bitmap_intersects(core->cpuset, cpus))
            return FALSE;
    return TRUE;
}

gboolean lp_has_local_memory(const lp_topology *topology, const lp_cpuset *cpus)
{
    hwloc_topology_t hwloc = topology->hwloc;
    if (hwloc_bitmap_weight(hwloc_topology_get_complete_nodeset(hwloc)) == 1)
        return TRUE;

    g_autoptr(lp_cpuset) nodes = hwloc_bitmap_alloc();
    hwloc_membind_policy_t policy = HWLOC_MEMBIND_FIRSTTOUCH;
    gboolean is_bound = hwloc_get_membind(hwloc, nodes, &policy, HWLOC_MEMBIND_BYNODESET) == 0 &&
                        policy != HWLOC_MEMBIND_FIRSTTOUCH && policy != HWLOC_MEMBIND_DEFAULT;
    if (!is_bound)
        hwloc_bitmap_copy(nodes, hwloc_topology_get_topology_nodeset(hwloc));
    else if (hwloc_bitmap_weight(nodes) > 1)
        return FALSE;

    g_autoptr(lp_cpuset) near = hwloc_bitmap_alloc();
    hwloc_cpuset_from_nodeset(hwloc, near, nodes);
    return hwloc_bitmap_isincluded(cpus, near);
}

double lp_others_cpu_seconds(void)
{
    enum { IDLE = 3, WAITING_FOR_IO, STOLEN = 7 };
    g_autofree char *text = read_text("/proc", "stat");
    if (!g_str_has_prefix(text, "cpu "))
        return 0;

    double ticks = 0;
    char *next = text + strlen("cpu ");
    for (int field = 0; field <= STOLEN; field++) {
        uint64_t value = g_ascii_strtoull(next, &next, 10);
        if (field != IDLE && field != WAITING_FOR_IO)
            ticks += (double)value;
    }

    struct timespec own;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    return ticks / (double)sysconf(_SC_CLK_TCK) - (double)own.tv_sec - (double)own.tv_nsec / 1e9;
}
