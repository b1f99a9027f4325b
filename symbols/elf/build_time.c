#include "symbols/elf/build_time.h"

#include "symbols/elf/elf_file.h"
#include "symbols/elf/source_file.h"

#include <stdlib.h>

/* Each entry costs the file system a look-up. */
enum { MOST_WIDE_SEARCHES = 4, MOST_ENTRIES = 2000, MOST_OPENED = 200, MOST_LEVELS = 3 };

typedef struct {
    const lp_dated_binary *binary;
    uint64_t time_ns; /* the earliest so far */
    unsigned entries, opened;
} search;

static void consider(search *s, const char *path, const struct stat *status)
{
    if (!S_ISREG(status->st_mode) || lp_mtime_ns(status) >= s->time_ns ||
        s->opened++ >= MOST_OPENED)
        return;

    g_autoptr(Elf) elf = lp_elf_open(path, NULL);
    g_autofree char *id = elf ? lp_elf_id(elf) : NULL;
    if (g_strcmp0(id, s->binary->build_id) == 0)
        s->time_ns = lp_mtime_ns(status);
}

static void search_by_name(search *s, const char *directory)
{
    static const char *const places[] = {".", "bin", "lib", "..", "../bin", "../lib"};
    g_autofree char *name = g_path_get_basename(s->binary->path);

    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(directory, places[i], name, NULL);
        struct stat status;
        if (stat(path, &status) == 0)
            consider(s, path, &status);
    }
}

/* Adds its subfolders to `below`. Only what a linker may have written is opened. */
static void search_folder(search *s, const char *folder, GPtrArray *below)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name;
         entries && s->entries < MOST_ENTRIES && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        gboolean cannot_be_it = *name == '.' || g_str_has_suffix(name, ".o") ||
                                g_str_has_suffix(name, ".lpjob") || lp_is_named_like_source(path);
        if (cannot_be_it)
            continue;

        struct stat status;
        s->entries++;
        if (lstat(path, &status) < 0)
            continue;
        if (S_ISDIR(status.st_mode))
            g_ptr_array_add(below, g_steal_pointer(&path));
        else if (status.st_mode & S_IXUSR)
            consider(s, path, &status);
    }
}

/* The nearest folders first, and no further than to the first that have an original. */
static void search_tree(search *s, const char *root, unsigned levels)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(root));

    for (unsigned next = 0; levels > 0 && s->time_ns == s->binary->mtime_ns; levels--)
        for (unsigned end = folders->len; next < end && s->entries < MOST_ENTRIES; next++)
            search_folder(s, folders->pdata[next], folders);
}

static gboolean lies_in(const char *path, const char *directory)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real = realpath(directory, NULL);
    return g_strcmp0(folder, real) == 0;
}

static uint64_t search_near(lp_build_times *known, const lp_dated_binary *binary,
                            const char *directory)
{
    search s = {binary, binary->mtime_ns, 0, 0};
    search_by_name(&s, directory);

    /* There it is the linker's own, and an older twin is a copy of an earlier, equal build. */
    if (lies_in(binary->path, directory) || known->wide_searches >= MOST_WIDE_SEARCHES)
        return s.time_ns;

    /* Not among the homes, or all that is in /tmp. */
    g_autofree char *parent = g_path_get_dirname(directory);
    gboolean parent_is_project = strchr(parent + 1, '/') != NULL;

    known->wide_searches++;
    search_tree(&s, directory, MOST_LEVELS);
    if (parent_is_project)
        search_tree(&s, parent, 2);
    return s.time_ns;
}

uint64_t lp_build_time_ns(lp_build_times *known, const lp_dated_binary *binary,
                          const char *directory)
{
    if (!binary->build_id || !directory || !g_path_is_absolute(directory))
        return binary->mtime_ns;

    if (!known->by_directory)
        known->by_directory = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    uint64_t *time_ns = g_hash_table_lookup(known->by_directory, directory);
    if (!time_ns) {
        time_ns = g_new(uint64_t, 1);
        *time_ns = search_near(known, binary, directory);
        g_hash_table_insert(known->by_directory, g_strdup(directory), time_ns);
    }
    return *time_ns;
}

void lp_build_times_clear(lp_build_times *known)
{
    g_clear_pointer(&known->by_directory, g_hash_table_unref);
}
