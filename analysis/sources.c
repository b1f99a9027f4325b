#include "analysis/sources.h"

#include "analysis/source_rule.h"
#include "analysis/source_text.h"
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

gboolean lp_source_map_check(char *const *map, GError **error)
{
    for (; map && *map; map++) {
        const char *sign = strchr(*map, '=');
        if (!sign || sign == *map || !sign[1]) {
            g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_USAGE,
                        "--source-map takes OLD=NEW, such as /build/app=/home/me/app, not '%s'",
                        *map);
            return FALSE;
        }
    }
    return TRUE;
}

/* OLD stands for whole components, so /src does not match /src2. "." is any relative path. */
static char *apply_entry(const char *entry, const char *path)
{
    g_auto(GStrv) sides = g_strsplit(entry, "=", 2);
    const char *old = sides[0];
    size_t length = strlen(old);
    while (length > 0 && old[length - 1] == '/')
        length--;
    if (length == 1 && *old == '.' && *path != '/')
        length = 0;
    else if (strncmp(path, old, length) != 0 || (path[length] != '/' && path[length]))
        return NULL;
    /* The shell leaves a tilde after "=" alone. */
    gboolean at_home = g_str_has_prefix(sides[1], "~/");
    g_autofree char *here = g_get_current_dir();
    const char *base = at_home ? g_get_home_dir() : *sides[1] == '/' ? "" : here;
    return g_build_filename(base, sides[1] + at_home, path + length, NULL);
}

char *lp_source_locate(char *const *map, const char *path)
{
    for (; map && *map; map++) {
        g_autofree char *moved = apply_entry(*map, path);
        if (moved && g_file_test(moved, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&moved);
    }
    return g_strdup(path);
}

static gboolean is_as_built(const lp_code *code, const char *path, uid_t owner, GError **error)
{
    struct stat status;
    const char *shown = lp_text(path).text, *refusal = lp_source_refusal(path, owner);
    if (path[0] != '/' || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "The source %s is not found; if it has moved, use --source-map OLD=NEW.",
                    shown);
    else if (refusal)
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "%s %s, so its text is left out.", shown, refusal);
    else if (status.st_size > MAX_SOURCE_BYTES)
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "The source %s is larger than %d MiB, so its text is left out.", shown,
                    MAX_SOURCE_BYTES >> 20);
    else if (status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec > code->mtime_ns)
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "Warning: %s is newer than its binary, so its text is left out. Build and "
                    "record again; or, if it was only copied, date it back with 'touch -d "
                    "@%" G_GUINT64_FORMAT "'.",
                    shown, code->mtime_ns / 1000000000);
    else
        return TRUE;
    return FALSE;
}

/* Where its text can be had on disk, or NULL. The user vouches for where a map leads. */
static char *find_source(const lp_code *code, const char *path, char *const *map, uid_t owner,
                         GError **error)
{
    g_autofree char *found = lp_source_locate(map, path);
    gboolean is_mapped = FALSE;
    for (; map && *map; map++) {
        g_autofree char *moved = apply_entry(*map, path);
        is_mapped |= g_strcmp0(moved, found) == 0 && !strstr(path, "../");
    }
    return is_as_built(code, found, is_mapped ? geteuid() : owner, error) ? g_steal_pointer(&found)
                                                                          : NULL;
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

static gboolean keep_sources(const char *files_dir, const lp_code *code, char *const *map,
                             uid_t owner, GError **error)
{
    GHashTableIter sources;
    g_hash_table_iter_init(&sources, code->sources);
    for (void *path; g_hash_table_iter_next(&sources, NULL, &path);) {
        g_autofree char *name = kept_name(path);
        g_autofree char *found = find_source(code, path, map, owner, NULL);
        if (found && !keep(files_dir, found, name, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean keep_all(const lp_codes *all, const char *files_dir, gboolean with_sources,
                         char *const *map, uid_t owner, GError **error)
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
        if (with_sources && !keep_sources(files_dir, code, map, owner, error))
            return FALSE;
    }
    return TRUE;
}

gboolean lp_keep_files_of(const lp_codes *all, const char *files_dir, gboolean with_sources,
                          uid_t owner, GError **error)
{
    return keep_all(all, files_dir, with_sources, NULL, owner, error);
}

gboolean lp_keep_files(const lp_profile *profile, gboolean with_sources, GError **error)
{
    return keep_all(profile->codes, profile->folder->files_dir, with_sources, profile->source_map,
                    profile->folder->owner, error);
}

/* Of the binaries that were built from a file, the one that an edit outdates first. */
static const lp_code *oldest_user(const lp_profile *profile, const char *module, const char *file)
{
    const GPtrArray *codes = lp_codes_all(profile->codes);
    const lp_code *oldest = NULL;
    for (unsigned i = 0; i < codes->len; i++) {
        const lp_code *code = codes->pdata[i];
        if ((!module || code->path.text == module) && g_hash_table_contains(code->sources, file) &&
            (!oldest || code->mtime_ns < oldest->mtime_ns))
            oldest = code;
    }
    /* A call into MPI has the caller's file, but the library's module. */
    return oldest || !module ? oldest : oldest_user(profile, NULL, file);
}

GPtrArray *lp_source_read(const lp_profile *profile, const char *module, const char *file,
                          GError **error)
{
    if (profile->withholds_sources) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "Source text is left out, as --no-source asks.");
        return NULL;
    }

    const lp_code *code = oldest_user(profile, module, file);
    if (!code) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "No recorded code comes from %s.", file);
        return NULL;
    }
    const char *path = g_hash_table_lookup(code->sources, file);
    g_autofree char *name = kept_name(path);
    g_autofree char *kept = lp_kept_path(profile->folder->files_dir, name);
    struct stat status;
    g_autofree char *found =
        stat(kept, &status) == 0 && status.st_size <= MAX_SOURCE_BYTES && access(kept, R_OK) == 0
            ? g_strdup(kept)
            : find_source(code, path, profile->source_map, profile->folder->owner, error);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    if (!found || !g_file_get_contents(found, &bytes, &size, error))
        return NULL;

    g_autofree char *checksum =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)bytes, size);
    g_hash_table_insert(profile->sources_read, lp_source_locate(profile->source_map, path),
                        (char *)g_intern_string(checksum));
    return lp_split_source(bytes, size);
}

lp_cell lp_source_line(const lp_profile *profile, const char *module, const char *file,
                       unsigned line)
{
    g_autoptr(GPtrArray) lines = lp_source_read(profile, module, file, NULL);
    return lp_text(lines && line > 0 && line <= lines->len ? g_strchug(lines->pdata[line - 1])
                                                           : NULL);
}
