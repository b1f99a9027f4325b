#include "topology/pin.h"

typedef struct {
    const char *name;
    hwloc_obj_type_t type;
    gboolean kernel_numbers;
} level;

static const level levels[] = {
    {"cpu", HWLOC_OBJ_PU, TRUE},           {"pu", HWLOC_OBJ_PU, FALSE},
    {"core", HWLOC_OBJ_CORE, FALSE},       {"l2", HWLOC_OBJ_L2CACHE, FALSE},
    {"l3", HWLOC_OBJ_L3CACHE, FALSE},      {"numa", HWLOC_OBJ_NUMANODE, FALSE},
    {"node", HWLOC_OBJ_NUMANODE, FALSE},   {"numanode", HWLOC_OBJ_NUMANODE, FALSE},
    {"package", HWLOC_OBJ_PACKAGE, FALSE}, {"socket", HWLOC_OBJ_PACKAGE, FALSE},
};

static const level *find_level(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        if (g_str_equal(name, levels[i].name))
            return &levels[i];
    return NULL;
}

/* "3", "0-7" or "all", of `count` objects. */
static gboolean parse_range(const char *text, unsigned count, guint64 *first, guint64 *last)
{
    if (g_str_equal(text, "all")) {
        *first = 0;
        *last = MAX(count, 1) - 1;
        return TRUE;
    }
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    return ends[0] && g_ascii_string_to_unsigned(ends[0], 10, 0, G_MAXINT, first, NULL) &&
           g_ascii_string_to_unsigned(ends[ends[1] ? 1 : 0], 10, *first, G_MAXINT, last, NULL);
}

/* The objects of a type inside another, or with NULL all of them: those without a CPU too, so
 * that places in the list are the logical indexes that reports show. */
static GPtrArray *objects_inside(hwloc_topology_t hwloc, hwloc_obj_t outer, hwloc_obj_type_t type)
{
    GPtrArray *objects = g_ptr_array_new();
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_obj_by_type(hwloc, type, object));)
        if (!outer || (!hwloc_bitmap_iszero(object->cpuset) &&
                       hwloc_bitmap_isincluded(object->cpuset, outer->cpuset)))
            g_ptr_array_add(objects, object);
    return objects;
}

static hwloc_obj_t pick(const GPtrArray *objects, unsigned number, gboolean kernel_number)
{
    for (unsigned i = 0; i < objects->len; i++) {
        hwloc_obj_t object = objects->pdata[i];
        if (number == (kernel_number ? object->os_index : i))
            return object;
    }
    return NULL;
}

static gboolean refuse_location(const char *text, GError **error)
{
    g_set_error(error, LP_TOPOLOGY_ERROR, LP_PIN_MALFORMED,
                "'%s' is not a location; write compact, spread or TYPE:RANGE such as core:0-3, "
                "where TYPE is cpu, pu, core, l2, l3, numa or package",
                text);
    return FALSE;
}

/* Adds the CPUs of steps such as {"numa:1", "core:0-3"}, each counted inside the one before. */
static gboolean add_location(hwloc_topology_t hwloc, hwloc_obj_t outer, char **steps,
                             lp_cpuset *cpus, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(*steps, ":", 2);
    const level *at = parts[0] && parts[1] ? find_level(parts[0]) : NULL;
    g_autoptr(GPtrArray) objects = at ? objects_inside(hwloc, outer, at->type) : NULL;
    guint64 first = 0, last = 0;
    if (!at || !parse_range(parts[1], objects->len, &first, &last))
        return refuse_location(*steps, error);
    gboolean by_number = at->kernel_numbers && !g_str_equal(parts[1], "all");
    for (unsigned i = first; i <= last; i++) {
        hwloc_obj_t object = pick(objects, i, by_number);
        if (!object) {
            g_set_error(error, LP_TOPOLOGY_ERROR, 0, "there is no %s %u (there %s %u)", at->name, i,
                        objects->len == 1 ? "is" : "are", objects->len);
            return FALSE;
        }
        if (!steps[1] || hwloc_bitmap_iszero(object->cpuset))
            hwloc_bitmap_or(cpus, cpus, object->cpuset);
        else if (!add_location(hwloc, object, steps + 1, cpus, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_locations(hwloc_topology_t hwloc, const char *spec, lp_cpuset *cpus,
                              GError **error)
{
    if (!spec[strspn(spec, ", ")])
        return refuse_location(spec, error);
    g_auto(GStrv) items = g_strsplit_set(spec, ", ", -1);
    g_autofree char *prefix = g_strdup(""); /* in "core:0,2" the 2 is a core as well */
    for (char **item = items; *item; item++) {
        if (!**item)
            continue;
        const char *colon = strrchr(*item, ':');
        if (colon) {
            g_free(prefix);
            prefix = g_strndup(*item, colon + 1 - *item);
        }
        g_autofree char *location = g_strconcat(prefix, colon ? colon + 1 : *item, NULL);
        g_auto(GStrv) steps = g_strsplit(location, ".", 8);
        if (!add_location(hwloc, NULL, steps, cpus, error))
            return FALSE;
    }
    return TRUE;
}

static void add_slot(hwloc_topology_t hwloc, const lp_pin_request *request, gboolean spread,
                     lp_cpuset *cpus)
{
    g_autoptr(GPtrArray) cores = g_ptr_array_new();
    int depth = hwloc_get_type_or_below_depth(hwloc, HWLOC_OBJ_CORE);
    hwloc_obj_t core = NULL;
    while (
        (core = hwloc_get_next_obj_covering_cpuset_by_depth(hwloc, request->allowed, depth, core)))
        g_ptr_array_add(cores, core->cpuset);

    size_t slots = MAX(request->slots, 1), width = MIN(MAX(request->cores, 1), cores->len);
    for (size_t i = 0; i < width; i++) {
        size_t place = request->slot * width + i;
        if (spread && slots * width < cores->len)
            place = place * cores->len / (slots * width);
        hwloc_bitmap_or(cpus, cpus, cores->pdata[place % cores->len]);
    }
    hwloc_bitmap_and(cpus, cpus, request->allowed);
}

static gboolean check_allowed(const lp_cpuset *cpus, const lp_cpuset *allowed, GError **error)
{
    if (!hwloc_bitmap_iszero(cpus) && hwloc_bitmap_isincluded(cpus, allowed))
        return TRUE;
    g_autofree char *wanted = lp_cpuset_text(cpus);
    g_autofree char *permitted = lp_cpuset_text(allowed);
    g_set_error(error, LP_TOPOLOGY_ERROR, 0, "that is %s%s, but this job is allowed only CPUs %s",
                *wanted ? "CPUs " : "no CPU", wanted, permitted);
    return FALSE;
}

lp_cpuset *lp_pin_plan(const lp_topology *topology, const lp_pin_request *request, GError **error)
{
    g_autofree char *spec = g_strstrip(g_ascii_strdown(request->spec, -1));
    g_autoptr(lp_cpuset) cpus = hwloc_bitmap_alloc();
    gboolean spread = g_str_equal(spec, "spread"), understood = TRUE;
    if (spread || g_str_equal(spec, "compact"))
        add_slot(topology->hwloc, request, spread, cpus);
    else
        understood = add_locations(topology->hwloc, spec, cpus, error);
    if (understood && check_allowed(cpus, request->allowed, error))
        return g_steal_pointer(&cpus);
    g_prefix_error(error, "cannot pin to '%s': ", request->spec);
    return NULL;
}

unsigned lp_pin_cores_wanted(void)
{
    const char *text = g_getenv("OMP_NUM_THREADS");
    text = text && *text ? text : g_getenv("SLURM_CPUS_PER_TASK");
    guint64 cores = text ? g_ascii_strtoull(text, NULL, 10) : 1;
    return CLAMP(cores, 1, G_MAXUINT16);
}
