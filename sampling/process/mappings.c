#include "sampling/process/mappings.h"

#include "sampling/process/data_addresses.h"
#include "topology/process.h"

void lp_take_mappings(lp_thread *thread, pid_t pid, const char *text, lp_modules *modules,
                      gboolean with_data)
{
    enum { RANGE, PERMISSIONS, OFFSET, DEVICE, INODE, PATH, FIELDS };
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, " ", FIELDS);
        if (g_strv_length(fields) < FIELDS)
            continue;
        char *dash;
        lp_mapped_file file = {.path = g_strchug(fields[PATH]),
                               .inode = g_ascii_strtoull(fields[INODE], NULL, 10),
                               .pid = pid,
                               .start = g_ascii_strtoull(fields[RANGE], &dash, 16)};
        if (*dash != '-')
            continue;
        /* As in the kernel's records, anonymous memory has its address for an offset. */
        uint64_t offset = *file.path ? g_ascii_strtoull(fields[OFFSET], NULL, 16) : file.start;
        lp_mapping mapping = {
            .start = file.start, .end = g_ascii_strtoull(dash + 1, NULL, 16), .offset = offset};
        if (mapping.start >= mapping.end)
            continue;
        if (strchr(fields[PERMISSIONS], 'x')) {
            mapping.module = lp_modules_mapped(modules, &file);
            lp_thread_map(thread, &mapping);
        }
        if (with_data)
            lp_data_map(thread, file.path, &mapping);
    }
}

void lp_read_mappings(lp_thread *thread, pid_t pid, lp_modules *modules, gboolean with_data)
{
    g_auto(GStrv) maps = lp_process_strings(pid, "maps");
    if (maps[0])
        lp_take_mappings(thread, pid, maps[0], modules, with_data);
}
