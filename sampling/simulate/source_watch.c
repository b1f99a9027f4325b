#include "sampling/simulate/source_watch.h"

#include "recording/files.h"
#include "sampling/process/edits.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/source_file.h"
#include "topology/process.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    int fd;
    char *path, *build_id;
} binary;

struct lp_source_watch {
    char *files_dir;
    lp_edits *edits;      /* NULL until there is a binary */
    GHashTable *binaries; /* by path */
};

static void free_binary(void *data)
{
    binary *b = data;
    if (b->fd >= 0)
        close(b->fd);
    g_free(b->path);
    g_free(b->build_id);
    g_free(b);
}

lp_source_watch *lp_source_watch_new(const char *files_dir)
{
    lp_source_watch *watch = g_new(lp_source_watch, 1);
    *watch = (lp_source_watch){
        .files_dir = g_strdup(files_dir),
        .binaries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_binary)};
    return watch;
}

void lp_source_watch_free(lp_source_watch *watch)
{
    g_clear_pointer(&watch->edits, lp_edits_finish);
    g_hash_table_unref(watch->binaries);
    g_free(watch->files_dir);
    g_free(watch);
}

static void add_binary(lp_source_watch *watch, const char *path)
{
    if (lp_is_system_file(path) || g_hash_table_contains(watch->binaries, path) ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;

    binary *b = g_new(binary, 1);
    *b = (binary){.fd = open(path, O_RDONLY | O_CLOEXEC), .path = g_strdup(path)};
    g_hash_table_insert(watch->binaries, b->path, b);

    struct stat status;
    if (b->fd < 0 || fstat(b->fd, &status) < 0)
        return;
    b->build_id = lp_elf_build_id(b->fd);

    if (!watch->edits)
        watch->edits = lp_edits_start(watch->files_dir);
    lp_module_record module = {
        .path = b->path, .build_id = b->build_id, .mtime_ns = lp_mtime_ns(&status)};
    if (watch->edits)
        lp_edits_watch(watch->edits, b->fd, &module);
}

void lp_source_watch_add(lp_source_watch *watch, pid_t pid)
{
    g_auto(GStrv) maps = lp_process_strings(pid, "maps");
    for (char *rest = *maps; rest;) {
        const char *line = strsep(&rest, "\n");
        const char *path = strchr(line, '/');
        if (path && strstr(line, " r-xp "))
            add_binary(watch, path);
    }
}
