#include "sampling/process/mappings.h"

#include "sampling/process/data_addresses.h"
#include "sampling/process/remapping.h"
#include "topology/process.h"

/* A line of /proc/PID/maps. */
typedef struct {
    lp_mapped_file file; /* owns its path */
    lp_mapping mapping;
    gboolean is_code;
} region;

static void clear_region(void *data)
{
    g_free((char *)((region *)data)->file.path);
}

static GArray *parse_regions(pid_t pid, const char *text)
{
    enum { RANGE, PERMISSIONS, OFFSET, DEVICE, INODE, PATH, FIELDS };
    GArray *regions = g_array_new(FALSE, FALSE, sizeof(region));
    g_array_set_clear_func(regions, clear_region);

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", FIELDS);
        if (g_strv_length(fields) < FIELDS)
            continue;

        char *dash;
        uint64_t start = g_ascii_strtoull(fields[RANGE], &dash, 16);
        uint64_t end = *dash == '-' ? g_ascii_strtoull(dash + 1, NULL, 16) : 0;
        if (start >= end)
            continue;

        /* As in the kernel's records, anonymous memory has its address for an offset. */
        const char *path = g_strchug(fields[PATH]);
        uint64_t offset = *path ? g_ascii_strtoull(fields[OFFSET], NULL, 16) : start;
        region found = {.file = {.path = g_strdup(path),
                                 .inode = g_ascii_strtoull(fields[INODE], NULL, 10),
                                 .pid = pid,
                                 .start = start,
                                 .end = end,
                                 .offset = offset},
                        .mapping = {.start = start, .end = end, .offset = offset},
                        .is_code = strchr(fields[PERMISSIONS], 'x') != NULL};
        g_array_append_val(regions, found);
    }
    return regions;
}

static GArray *read_regions(pid_t pid)
{
    g_auto(GStrv) maps = lp_process_strings(pid, "maps");
    return parse_regions(pid, maps[0] ? maps[0] : "");
}

/* The files next to the memory tell whether it has taken the place of a binary's code. */
static void ask_neighbours(lp_thread *thread, lp_modules *modules, const region *copy,
                           const GArray *all)
{
    const region *neighbours[2] = {NULL, NULL};
    for (unsigned i = 0; i < all->len && !neighbours[1]; i++) {
        const region *other = &g_array_index(all, region, i);
        gboolean is_file = *other->file.path == '/' && other->file.inode != copy->file.inode;
        if (is_file)
            neighbours[other->mapping.start > copy->mapping.start] = other;
    }

    for (size_t side = 0; side < G_N_ELEMENTS(neighbours); side++) {
        if (!neighbours[side])
            continue;
        lp_mapping segment = neighbours[side]->mapping;
        segment.module = lp_modules_mapped(modules, &neighbours[side]->file);
        lp_restore_code(thread, copy->file.pid, &copy->mapping, &segment);
    }
}

/* `all` has the process's regions of every kind, or is NULL until they are needed. */
static void take_code(lp_thread *thread, lp_modules *modules, region *code, GArray **all)
{
    gboolean is_new = !lp_thread_mapping(thread, code->mapping.start);
    lp_map_code(thread, modules, &code->file, &code->mapping);
    if (!is_new || !lp_module_is_scratch(code->mapping.module))
        return;

    if (!*all)
        *all = read_regions(code->file.pid);
    ask_neighbours(thread, modules, code, *all);
}

static void take_regions(lp_thread *thread, lp_modules *modules, GArray *regions, GArray **all,
                         gboolean with_data)
{
    for (unsigned i = 0; i < regions->len; i++) {
        region *next = &g_array_index(regions, region, i);
        if (next->is_code)
            take_code(thread, modules, next, all);
        if (with_data)
            lp_data_map(thread, next->file.path, &next->mapping);
    }
}

void lp_take_mappings(lp_thread *thread, pid_t pid, const char *text, lp_modules *modules,
                      gboolean with_data)
{
    g_autoptr(GArray) regions = parse_regions(pid, text), all = NULL;
    take_regions(thread, modules, regions, &all, with_data);
}

void lp_read_mappings(lp_thread *thread, pid_t pid, lp_modules *modules, gboolean with_data)
{
    g_autoptr(GArray) all = read_regions(pid);
    take_regions(thread, modules, all, &all, with_data);
}

void lp_read_mapping_at(lp_thread *thread, pid_t pid, lp_modules *modules, uint64_t address)
{
    g_autoptr(GArray) all = read_regions(pid);
    for (unsigned i = 0; i < all->len; i++) {
        region *next = &g_array_index(all, region, i);
        if (next->is_code && next->mapping.start <= address && address < next->mapping.end)
            take_code(thread, modules, next, &all);
    }
}
