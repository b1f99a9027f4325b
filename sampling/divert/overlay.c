#include "sampling/divert/overlay.h"

#include "sampling/divert/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define FILES "files"
#define GONE "gone"

enum { MOST_LINKS = 40 }; /* as in the kernel */

lp_overlay *lp_overlay_open(const char *scratch_dir)
{
    lp_overlay *overlay = g_new0(lp_overlay, 1);
    overlay->scratch_dir = g_strdup(scratch_dir);
    overlay->files_dir = g_build_filename(scratch_dir, FILES, NULL);
    overlay->gone_dir = g_build_filename(scratch_dir, GONE, NULL);
    mkdir(overlay->files_dir, 0700);
    mkdir(overlay->gone_dir, 0700);

    overlay->exempt_dirs = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(overlay->exempt_dirs, g_strdup(scratch_dir));

    /* A rank shares these with its launcher, as memory with locks in it. */
    static const char *const stores[] = {"PMIX_DSTORE_21_BASE_PATH", "PMIX_DSTORE_ESH_BASE_PATH"};
    for (size_t i = 0; i < G_N_ELEMENTS(stores); i++) {
        const char *store = g_getenv(stores[i]);
        char *dir = store ? realpath(store, NULL) : NULL;
        if (dir)
            g_ptr_array_add(overlay->exempt_dirs, dir);
    }
    return overlay;
}

void lp_overlay_close(lp_overlay *overlay)
{
    g_free(overlay->scratch_dir);
    g_free(overlay->files_dir);
    g_free(overlay->gone_dir);
    g_ptr_array_unref(overlay->exempt_dirs);
    g_free(overlay);
}

void lp_overlay_discard(const char *scratch_dir)
{
    lp_scratch_remove(scratch_dir, FILES);
    lp_scratch_remove(scratch_dir, GONE);
}

int lp_overlay_fail(lp_overlay *overlay, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    lp_scratch_fail(overlay->scratch_dir, "%s", cause);
    overlay->has_failed = TRUE;
    return EIO;
}

/* The rest of `path`, if it is `dir` or lies in it; else NULL. */
static const char *below(const char *dir, const char *path)
{
    if (!g_str_has_prefix(path, dir))
        return NULL;
    const char *rest = path + strlen(dir);
    return *rest == '/' || *rest == '\0' ? rest : NULL;
}

const char *lp_overlay_outer_path(const char *scratch_dir, const char *path)
{
    const char *in_scratch = below(scratch_dir, path);
    const char *in_layer = in_scratch ? below("/" FILES, in_scratch) : NULL;
    return in_layer ? in_layer : path;
}

char *lp_overlay_mark(const lp_overlay *overlay, const char *path)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, path, -1);
    return g_build_filename(overlay->gone_dir, name, NULL);
}

static gboolean is_gone(const lp_overlay *overlay, const char *path)
{
    g_autofree char *mark = lp_overlay_mark(overlay, path);
    return access(mark, F_OK) == 0;
}

void lp_location_clear(lp_location *location)
{
    g_clear_pointer(&location->path, g_free);
    g_clear_pointer(&location->copy, g_free);
}

mode_t lp_location_mode(const lp_location *location)
{
    return location->copy_mode ? location->copy_mode : location->real_mode;
}

const char *lp_location_source(const lp_location *location)
{
    /* A real folder keeps its inode when something is written into it, which `rm -r` checks. */
    if (location->copy_mode && !S_ISDIR(location->real_mode))
        return location->copy;
    return *location->path ? location->path : "/";
}

static void move_to(const lp_overlay *overlay, lp_location *location, char *path)
{
    lp_location_clear(location);
    location->path = path;
    location->copy = g_strconcat(overlay->files_dir, path, NULL);
}

static gboolean is_in_a_process(const char *path)
{
    return g_str_has_prefix(path, "/proc/") && g_ascii_isdigit(path[strlen("/proc/")]);
}

static gboolean is_exempt(const lp_overlay *overlay, const char *path)
{
    for (unsigned i = 0; i < overlay->exempt_dirs->len; i++)
        if (below(overlay->exempt_dirs->pdata[i], path))
            return TRUE;
    return is_in_a_process(path);
}

static int read_mode(const char *path, mode_t *mode)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return errno == ENOENT ? 0 : errno;
    *mode = status.st_mode;
    return 0;
}

int lp_overlay_enter(const lp_overlay *overlay, lp_location *location, const char *name)
{
    gboolean in_real_folder = S_ISDIR(location->real_mode);
    gboolean in_changed_folder = S_ISDIR(location->copy_mode);
    move_to(overlay, location, g_strconcat(location->path, "/", name, NULL));
    location->real_mode = location->copy_mode = 0;
    location->is_exempt = is_exempt(overlay, location->path);

    int code = in_real_folder ? read_mode(location->path, &location->real_mode) : 0;
    if (code || !in_changed_folder || location->is_exempt)
        return code;

    if (location->real_mode && is_gone(overlay, location->path)) {
        location->real_mode = 0;
        location->is_diverted = TRUE;
    }
    code = read_mode(location->copy, &location->copy_mode);
    location->is_diverted |= lp_location_source(location) == location->copy;
    return code;
}

/* Puts the location at the start of a path, and returns what remains to be walked. */
static const char *begin_walk(const lp_overlay *overlay, const char *path, lp_location *location)
{
    const char *outer = lp_overlay_outer_path(overlay->scratch_dir, path);
    location->is_diverted |= outer != path;

    /* Callgrind must reach its files even if the program has deleted the folders above them. */
    const char *in_scratch = below(overlay->scratch_dir, outer);
    move_to(overlay, location, g_strdup(in_scratch ? overlay->scratch_dir : ""));
    location->real_mode = S_IFDIR;
    location->copy_mode = in_scratch ? 0 : S_IFDIR;
    location->is_exempt = in_scratch != NULL;
    return in_scratch ? in_scratch : outer;
}

static gboolean is_deleted(const char *link)
{
    struct stat status;
    return stat(link, &status) == 0 && status.st_nlink == 0;
}

/* NULL for a link in /proc to what has no name, such as a pipe or a deleted file. */
static char *link_target(const lp_location *link, pid_t tid)
{
    if (g_str_equal(link->path, "/proc/self") || g_str_equal(link->path, "/proc/thread-self"))
        return g_strdup_printf("/proc/%d", tid);

    g_autofree char *target = g_file_read_link(lp_location_source(link), NULL);
    if (!target)
        return NULL;
    if (is_in_a_process(link->path) && (*target != '/' || is_deleted(link->path)))
        return NULL;
    if (*target == '/')
        return g_steal_pointer(&target);

    g_autofree char *folder = g_path_get_dirname(link->path);
    return g_strconcat(folder, "/", target, NULL);
}

/* Walks to the path's end, or to where it goes on from the root: then `next` is that path. */
static int walk(const lp_overlay *overlay, pid_t tid, const char *path, gboolean follows_link,
                lp_location *location, char **next, unsigned *links)
{
    for (const char *rest = begin_walk(overlay, path, location); *rest;) {
        rest += strspn(rest, "/");
        g_autofree char *name = g_strndup(rest, strcspn(rest, "/"));
        rest += strlen(name);

        mode_t mode = lp_location_mode(location);
        location->must_be_folder = !mode;
        if (!mode)
            return *name ? ENOENT : 0;
        if (!S_ISDIR(mode))
            return ENOTDIR;
        if (!*name || g_str_equal(name, "."))
            continue;

        if (g_str_equal(name, "..")) {
            const char *slash = strrchr(location->path, '/');
            int length = slash ? (int)(slash - location->path) : 0;
            *next = g_strdup_printf("%.*s%s", length, location->path, rest);
            return 0;
        }

        int code = lp_overlay_enter(overlay, location, name);
        if (code)
            return code;

        g_autofree char *target = NULL;
        if (g_str_equal(location->path, overlay->files_dir))
            target = g_strdup(location->path);
        else if (S_ISLNK(lp_location_mode(location)) && (follows_link || *rest))
            target = link_target(location, tid);
        if (target) {
            *next = g_strconcat(target, rest, NULL);
            return ++*links > MOST_LINKS ? ELOOP : 0;
        }
    }
    return 0;
}

int lp_overlay_find(const lp_overlay *overlay, pid_t tid, const char *path, gboolean follows_link,
                    lp_location *location)
{
    g_autofree char *next = g_strdup(path);
    unsigned links = 0;
    int code = 0;

    while (next && !code) {
        g_autofree char *current = g_steal_pointer(&next);
        code = walk(overlay, tid, current, follows_link, location, &next, &links);
    }
    return code;
}

static void add_entry(GPtrArray *entries, GHashTable *names, const struct dirent *found)
{
    size_t name_bytes = strlen(found->d_name) + 1;
    lp_overlay_entry *entry = g_malloc(sizeof *entry + name_bytes);
    entry->inode = found->d_ino;
    entry->type = found->d_type;
    memcpy(entry->name, found->d_name, name_bytes);

    g_ptr_array_add(entries, entry);
    g_hash_table_add(names, entry->name);
}

static gboolean is_hidden(const lp_overlay *overlay, const lp_location *folder, const char *name)
{
    g_autofree char *path = g_strconcat(folder->path, "/", name, NULL);
    return g_str_equal(path, overlay->scratch_dir) || (folder->copy_mode && is_gone(overlay, path));
}

GPtrArray *lp_overlay_list(const lp_overlay *overlay, const lp_location *folder)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    if (folder->copy_mode) {
        DIR *changed = opendir(folder->copy);
        if (!changed)
            return NULL;
        for (const struct dirent *found; (found = readdir(changed));)
            add_entry(entries, names, found);
        closedir(changed);
    }

    if (folder->real_mode) {
        DIR *real = opendir(lp_location_source(folder));
        if (!real)
            return NULL;
        for (const struct dirent *found; (found = readdir(real));)
            if (!g_hash_table_contains(names, found->d_name) &&
                !is_hidden(overlay, folder, found->d_name))
                add_entry(entries, names, found);
        closedir(real);
    }
    return g_steal_pointer(&entries);
}
