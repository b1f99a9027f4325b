#include "topology/topology.h"

#include "topology/xml.h"

#include <errno.h>

/* Memory nodes hang beside the tree, so containment is asked of CPU sets, not of ancestors. */
static int index_covering(hwloc_topology_t hwloc, hwloc_obj_type_t type, hwloc_obj_t pu)
{
    hwloc_obj_t object = hwloc_get_next_obj_covering_cpuset_by_type(hwloc, pu->cpuset, type, NULL);
    return object ? (int)object->logical_index : -1;
}

static void list_cpus(lp_topology *topology)
{
    hwloc_topology_t hwloc = topology->hwloc;
    for (hwloc_obj_t pu = NULL; (pu = hwloc_get_next_obj_by_type(hwloc, HWLOC_OBJ_PU, pu));) {
        lp_cpu cpu = {
            .cpu = (int)pu->os_index,
            .core = index_covering(hwloc, HWLOC_OBJ_CORE, pu),
            .l3 = index_covering(hwloc, HWLOC_OBJ_L3CACHE, pu),
            .numa = index_covering(hwloc, HWLOC_OBJ_NUMANODE, pu),
            .package = index_covering(hwloc, HWLOC_OBJ_PACKAGE, pu),
        };
        g_array_append_val(topology->cpus, cpu);
    }
}

static gboolean load(hwloc_topology_t hwloc, const char *xml_path, GError **error)
{
    g_autofree char *xml = xml_path ? lp_topology_read_xml(xml_path, error) : NULL;
    if (xml_path && !xml)
        return FALSE;
    if ((!xml || hwloc_topology_set_xmlbuffer(hwloc, xml, (int)strlen(xml) + 1) == 0) &&
        hwloc_topology_load(hwloc) == 0)
        return TRUE;
    g_set_error_literal(error, LP_TOPOLOGY_ERROR, 0,
                        xml ? "it is not XML that this hwloc version reads; "
                              "HWLOC_XML_VERBOSE=1 says why"
                            : g_strerror(errno));
    return FALSE;
}

lp_topology *lp_topology_open(const char *xml_path, GError **error)
{
    /* Plug-ins cost 5 to 13 ms and only find devices. Under the other variables hwloc describes
     * another machine, and binding silently does nothing. */
    g_setenv("HWLOC_PLUGINS_PATH", "", TRUE);
    static const char *const misleading[] = {"HWLOC_XMLFILE",    "HWLOC_SYNTHETIC",
                                             "HWLOC_THISSYSTEM", "HWLOC_FSROOT",
                                             "HWLOC_CPUID_PATH", "HWLOC_COMPONENTS"};
    for (size_t i = 0; i < G_N_ELEMENTS(misleading); i++)
        g_unsetenv(misleading[i]);

    g_autoptr(lp_topology) topology = g_new0(lp_topology, 1);
    topology->cpus = g_array_new(FALSE, FALSE, sizeof(lp_cpu));
    hwloc_topology_init(&topology->hwloc);
    /* The x86 back end visits every CPU, other jobs' too, and Linux knows all that we need. */
    hwloc_topology_set_components(topology->hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (!load(topology->hwloc, xml_path, error)) {
        g_prefix_error(error, "cannot read the topology of %s: ", xml_path ?: "this machine");
        return NULL;
    }
    list_cpus(topology);
    return g_steal_pointer(&topology);
}

void lp_topology_close(lp_topology *topology)
{
    hwloc_topology_destroy(topology->hwloc);
    g_array_unref(topology->cpus);
    g_free(topology);
}

char *lp_topology_xml(const lp_topology *topology)
{
    char *buffer = NULL;
    int length = 0;
    if (hwloc_topology_export_xmlbuffer(topology->hwloc, &buffer, &length, 0) < 0)
        return NULL;
    char *xml = g_strndup(buffer, length);
    hwloc_free_xmlbuffer(topology->hwloc, buffer);
    return xml;
}

const char *lp_topology_cpu_model(const lp_topology *topology)
{
    hwloc_obj_t object = hwloc_get_obj_by_type(topology->hwloc, HWLOC_OBJ_PU, 0);
    for (; object; object = object->parent) {
        const char *model = hwloc_obj_get_info_by_name(object, "CPUModel");
        if (model)
            return model;
    }
    return NULL;
}

lp_cpuset *lp_topology_allowed(const lp_topology *topology, GError **error)
{
    g_autoptr(lp_cpuset) cpus = hwloc_bitmap_alloc();
    if (hwloc_get_cpubind(topology->hwloc, cpus, HWLOC_CPUBIND_THREAD) < 0) {
        g_set_error(error, LP_TOPOLOGY_ERROR, 0, "cannot read the CPU affinity: %s",
                    g_strerror(errno));
        return NULL;
    }
    hwloc_bitmap_and(cpus, cpus, hwloc_topology_get_topology_cpuset(topology->hwloc));
    return g_steal_pointer(&cpus);
}

gboolean lp_topology_bind(const lp_topology *topology, pid_t pid, const lp_cpuset *cpus,
                          GError **error)
{
    /* hwloc would report success and do nothing. */
    if (!hwloc_topology_is_thissystem(topology->hwloc)) {
        g_set_error(error, LP_TOPOLOGY_ERROR, 0,
                    "cannot bind the program: the topology is another machine's");
        return FALSE;
    }
    if (hwloc_set_proc_cpubind(topology->hwloc, pid, cpus, 0) == 0)
        return TRUE;
    g_set_error(error, LP_TOPOLOGY_ERROR, 0, "cannot bind the program: %s", g_strerror(errno));
    return FALSE;
}

char *lp_cpuset_text(const lp_cpuset *cpus)
{
    size_t size = hwloc_bitmap_list_snprintf(NULL, 0, cpus) + 1;
    char *text = g_malloc0(size);
    hwloc_bitmap_list_snprintf(text, size, cpus);
    return text;
}
