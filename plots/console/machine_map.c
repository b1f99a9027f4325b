#include "plots/console/machine_map.h"

static int kind_of(hwloc_topology_t hwloc, int cpu)
{
    g_autoptr(lp_cpuset) one = hwloc_bitmap_alloc();
    hwloc_bitmap_only(one, cpu);
    return hwloc_cpukinds_get_by_cpuset(hwloc, one, 0);
}

lp_table *lp_machine_map_table(const lp_topology *topology, const lp_cpuset *pinned)
{
    static const char *const names[] = {"cpu", "core", "l3", "numa", "package", "kind", "pinned"};
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names) - !pinned; i++)
        lp_table_add_column(table, (lp_column){names[i], LP_INTEGER, .role = LP_ROLE_KEY});
    for (unsigned i = 0; i < topology->cpus->len; i++) {
        lp_cpu cpu = g_array_index(topology->cpus, lp_cpu, i);
        int kind = kind_of(topology->hwloc, cpu.cpu);
        int bound = pinned && hwloc_bitmap_isset(pinned, cpu.cpu);
        const int values[] = {cpu.cpu, cpu.core, cpu.l3, cpu.numa, cpu.package, kind, bound};
        lp_cell *row = lp_table_add_row(table);
        for (unsigned column = 0; column < table->columns->len; column++)
            row[column] = lp_number(values[column] < 0 ? NAN : (double)values[column]);
    }
    lp_table_sort(table, 0, FALSE);
    return table;
}

static void append_size(GString *line, const char *before, uint64_t bytes)
{
    g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *spaced = g_utf8_normalize(size, -1, G_NORMALIZE_NFKC); /* no-break space */
    if (bytes)
        g_string_append_printf(line, "%s%s", before, spaced);
}

/* "core 0-3  cpu 0-3,8-11" */
static void append_members(GString *line, const lp_topology *topology, const lp_cpuset *cpus)
{
    g_autoptr(lp_cpuset) cores = hwloc_bitmap_alloc();
    for (unsigned i = 0; i < topology->cpus->len; i++) {
        lp_cpu cpu = g_array_index(topology->cpus, lp_cpu, i);
        if (cpu.core >= 0 && hwloc_bitmap_isset(cpus, cpu.cpu))
            hwloc_bitmap_set(cores, cpu.core);
    }
    g_autofree char *core_text = lp_cpuset_text(cores), *cpu_text = lp_cpuset_text(cpus);
    if (*core_text)
        g_string_append_printf(line, "core %s  ", core_text);
    g_string_append_printf(line, "cpu %s", *cpu_text ? cpu_text : "none");
}

static void print_counts(const lp_topology *topology, FILE *out)
{
    static const struct {
        hwloc_obj_type_t type;
        const char *noun;
    } levels[] = {{HWLOC_OBJ_PACKAGE, "package"},
                  {HWLOC_OBJ_NUMANODE, "NUMA node"},
                  {HWLOC_OBJ_L3CACHE, "L3 cache"},
                  {HWLOC_OBJ_CORE, "core"},
                  {HWLOC_OBJ_PU, "hardware thread"}};
    g_autofree char *model = g_strdup(lp_text(lp_topology_cpu_model(topology)).text);
    const char *comma = "";
    if (model)
        fprintf(out, "%s\n", g_strstrip(model));
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        int count = hwloc_get_nbobjs_by_type(topology->hwloc, levels[i].type);
        if (count <= 0)
            continue;
        fprintf(out, "%s%d %s%s", comma, count, levels[i].noun, count == 1 ? "" : "s");
        comma = ", ";
    }
    fputc('\n', out);
}

/* The caches below L3 of the first of these CPUs. */
static void append_caches(GString *line, hwloc_topology_t hwloc, const lp_cpuset *cpus)
{
    hwloc_obj_t object = hwloc_get_pu_obj_by_os_index(hwloc, hwloc_bitmap_first(cpus));
    for (; object; object = object->parent) {
        if (object->type != HWLOC_OBJ_L1CACHE && object->type != HWLOC_OBJ_L2CACHE)
            continue;
        append_size(line, object->type == HWLOC_OBJ_L1CACHE ? "  L1d " : "  L2 ",
                    object->attr->cache.size);
        int cores = hwloc_get_nbobjs_inside_cpuset_by_type(hwloc, object->cpuset, HWLOC_OBJ_CORE);
        if (cores > 1)
            g_string_append_printf(line, " per %d cores", cores);
    }
}

static void print_kinds(const lp_topology *topology, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    int kinds = hwloc_cpukinds_get_nr(topology->hwloc, 0);
    if (kinds < 2)
        append_caches(line, topology->hwloc, hwloc_topology_get_topology_cpuset(topology->hwloc));
    if (line->len)
        fprintf(out, "%s\n", g_strchug(line->str));
    for (int kind = 0; kinds > 1 && kind < kinds; kind++) {
        g_autoptr(lp_cpuset) cpus = hwloc_bitmap_alloc();
        struct hwloc_info_s *infos = NULL;
        unsigned count = 0;
        hwloc_cpukinds_get_info(topology->hwloc, kind, cpus, NULL, &count, &infos, 0);
        g_string_printf(line, "kind %d  ", kind);
        for (unsigned i = 0; i < count; i++)
            if (g_str_equal(infos[i].name, "CoreType"))
                g_string_append_printf(line, "%s  ", lp_text(infos[i].value).text);
        append_members(line, topology, cpus);
        append_caches(line, topology->hwloc, cpus);
        fprintf(out, "%s\n", line->str);
    }
}

typedef struct {
    hwloc_obj_t object;
    int depth;
} branch;

/* Memory-side caches may stand between an object and its NUMA nodes. */
static void add_memory(GArray *branches, hwloc_obj_t object, int depth)
{
    if (object->type == HWLOC_OBJ_NUMANODE)
        g_array_append_vals(branches, &(branch){object, depth}, 1);
    for (hwloc_obj_t child = object->memory_first_child; child; child = child->next_sibling)
        add_memory(branches, child, depth);
}

static void add_branches(GArray *branches, hwloc_obj_t object, int depth)
{
    if (object->type == HWLOC_OBJ_PACKAGE)
        g_array_append_vals(branches, &(branch){object, depth++}, 1);
    add_memory(branches, object, depth);
    depth += object->memory_arity > 0;
    if (object->type == HWLOC_OBJ_L3CACHE)
        g_array_append_vals(branches, &(branch){object, depth++}, 1);
    for (hwloc_obj_t child = object->first_child; child; child = child->next_sibling)
        add_branches(branches, child, depth);
}

/* The words are those that --pin takes. */
static void append_name(GString *line, hwloc_obj_t object)
{
    gboolean numa = object->type == HWLOC_OBJ_NUMANODE, l3 = object->type == HWLOC_OBJ_L3CACHE;
    const char *word = numa ? "numa" : l3 ? "l3" : "package";
    g_string_append_printf(line, "%s %u", word, object->logical_index);
    if (numa || l3)
        append_size(line, "  ",
                    numa ? object->attr->numanode.local_memory : object->attr->cache.size);
    if (numa && object->subtype)
        g_string_append_printf(line, " %s", lp_text(object->subtype).text);
}

static void print_tree(const lp_topology *topology, const lp_cpuset *pinned, FILE *out)
{
    enum { MEMBERS_COLUMN = 28 };
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(branch));
    add_branches(branches, hwloc_get_root_obj(topology->hwloc), 0);
    for (unsigned i = 0; i < branches->len; i++) {
        branch own = g_array_index(branches, branch, i);
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "%*s", 2 * own.depth, "");
        append_name(line, own.object);
        if (i + 1 == branches->len || g_array_index(branches, branch, i + 1).depth <= own.depth) {
            g_string_append_printf(line, "%*s", MAX(MEMBERS_COLUMN - (int)line->len, 2), "");
            append_members(line, topology, own.object->cpuset);
            if (pinned && hwloc_bitmap_intersects(pinned, own.object->cpuset))
                g_string_append(line, "  *");
        }
        fprintf(out, "%s\n", line->str);
    }
}

void lp_machine_map_print(const lp_topology *topology, const lp_cpuset *pinned, FILE *out)
{
    print_counts(topology, out);
    print_kinds(topology, out);
    fputc('\n', out);
    print_tree(topology, pinned, out);
    if (!pinned)
        return;
    g_autoptr(GString) line = g_string_new("* pinned to ");
    append_members(line, topology, pinned);
    fprintf(out, "\n%s\n", line->str);
}
