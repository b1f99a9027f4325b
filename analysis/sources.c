#include "analysis/sources.h"

#include "recording/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_SOURCE_BYTES = 32 << 20 };

/* By a hash of the path, which may be relative, or too long, or hold "..". */
static char *kept_name(const char *path)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, path, -1);
    g_autofree char *base = g_path_get_basename(path);
    return g_strdup_printf(LP_KEPT_SOURCES "/%.16s-%.200s", hash, base);
}

static gboolean is_as_built(const lp_code *code, const char *path)
{
    struct stat status;
    return path[0] == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size <= MAX_SOURCE_BYTES &&
           status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec <= code->mtime_ns;
}

/* A file that cannot be read here is no failure. */
static gboolean keep(const char *files_dir, const char *path, const char *name, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return TRUE;
    gboolean kept = lp_keep_file(files_dir, name, fd, error);
    close(fd);
    if (!kept)
        g_prefix_error(error, "cannot copy %s into the recording: ", path);
    return kept;
}

static gboolean keep_sources(const char *files_dir, const lp_code *code, GError **error)
{
    GHashTableIter sources;
    g_hash_table_iter_init(&sources, code->sources);
    for (void *path; g_hash_table_iter_next(&sources, NULL, &path);) {
        g_autofree char *name = kept_name(path);
        if (is_as_built(code, path) && !keep(files_dir, path, name, error))
            return FALSE;
    }
    return TRUE;
}

gboolean lp_keep_files_of(const lp_codes *all, const char *files_dir, gboolean with_sources,
                          GError **error)
{
    const GPtrArray *codes = lp_codes_all(all);
    for (unsigned i = 0; i < codes->len; i++) {
        const lp_code *code = codes->pdata[i];
        if (!code->binary)
            continue;
        const GPtrArray *files = lp_binary_debug_files(code->binary);
        for (unsigned j = 0; j < files->len; j++) {
            const lp_debug_file *file = files->pdata[j];
            if (!keep(files_dir, file->path, file->kept_name, error))
                return FALSE;
        }
        if (with_sources && !keep_sources(files_dir, code, error))
            return FALSE;
    }
    return TRUE;
}

gboolean lp_keep_files(const lp_profile *profile, gboolean with_sources, GError **error)
{
    return lp_keep_files_of(profile->codes, profile->folder->files_dir, with_sources, error);
}

static char *read_source(const lp_profile *profile, const lp_code *code, const char *path)
{
    g_autofree char *name = kept_name(path);
    g_autofree char *kept = lp_kept_path(profile->folder->files_dir, name);
    char *text = NULL;
    if (!g_file_get_contents(kept, &text, NULL, NULL) && is_as_built(code, path))
        g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

lp_cell lp_source_line(const lp_profile *profile, const char *module, const char *file,
                       unsigned line)
{
    const GPtrArray *codes = lp_codes_all(profile->codes);
    g_autofree char *text = NULL;
    for (unsigned i = 0; i < codes->len && !text; i++) {
        const lp_code *code = codes->pdata[i];
        const char *path = g_hash_table_lookup(code->sources, file);
        if (path && code->path.text == module)
            text = read_source(profile, code, path);
    }
    char *rest = text, *found = NULL;
    for (unsigned i = 0; i < line; i++)
        found = strsep(&rest, "\n");
    return lp_text(found ? g_strstrip(found) : NULL);
}
