#include "plots/files/destination.h"

#include "plots/files/draft.h"
#include "plots/files/manifest.h"
#include "plots/files/unlisted.h"
#include "plots/tables/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_OWN_FOLDERS = 10 };

struct lp_destination {
    char *dir, *set;
    char *own_dir;     /* as given to lp_destination_open_own; else NULL */
    gboolean made_dir; /* it was not there before */
    lp_draft *draft;
    lp_checksums *earlier; /* the set's files from before */
    GHashTable *names;     /* as wanted -> as given */
    GHashTable *kept;      /* the set of the user's files that were in the way, or once ours */
};

static gboolean cannot(const char *verb, const char *dir, const char *name, GError **error)
{
    const char *cause = g_strerror(errno);
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_set_error(error, LP_PLOT_ERROR, 0, "cannot %s %s: %s", verb, path, cause);
    return FALSE;
}

/* A link counts, wherever it leads. */
static gboolean exists(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    struct stat status;
    return lstat(path, &status) == 0;
}

static void remove_file(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    unlink(path);
}

/* lines, lines-lastprof, lines-lastprof-2, ... */
static char *candidate(const char *stem, unsigned attempt)
{
    if (attempt < 2)
        return g_strconcat(stem, attempt ? "-lastprof" : "", NULL);
    return g_strdup_printf("%s-lastprof-%u", stem, attempt);
}

static lp_checksums *find_earlier(const char *dir, const char *set, GHashTable *changed,
                                  gboolean *is_listed)
{
    lp_checksums *listed = lp_manifest_verify(dir, set, changed);
    *is_listed = listed != NULL;
    return listed ? listed : lp_unlisted_files(dir, set);
}

static gboolean look_for_earlier(lp_destination *to, GError **error)
{
    gboolean is_listed = FALSE;
    g_clear_pointer(&to->earlier, g_hash_table_unref);
    to->earlier = find_earlier(to->dir, to->set, to->kept, &is_listed);

    g_autofree char *list = lp_manifest_name(to->set);
    if (is_listed || !exists(to->dir, list))
        return TRUE;
    g_autofree char *path = g_build_filename(to->dir, list, NULL);
    g_set_error(error, LP_PLOT_ERROR, 0,
                "%s cannot be read as lastprof's list of its files; move it, or choose another "
                "folder with -o",
                path);
    return FALSE;
}

lp_destination *lp_destination_open(const char *dir, const char *set, GError **error)
{
    g_autoptr(lp_destination) to = g_new0(lp_destination, 1);
    to->dir = g_strdup(dir);
    to->set = g_strdup(set);
    to->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    to->kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    to->made_dir = !exists(dir, NULL);

    if (g_mkdir_with_parents(dir, 0777) != 0) {
        cannot("create", dir, NULL, error);
        return NULL;
    }
    if (!(to->draft = lp_draft_open(dir))) {
        cannot("write to", dir, NULL, error);
        return NULL;
    }
    return look_for_earlier(to, error) ? g_steal_pointer(&to) : NULL;
}

lp_destination *lp_destination_open_own(const char *dir, const char *set, GError **error)
{
    g_autoptr(GError) first_failure = NULL;
    for (unsigned attempt = 0; attempt < MOST_OWN_FOLDERS; attempt++) {
        g_autofree char *path = candidate(dir, attempt);
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            continue;

        lp_destination *to = lp_destination_open(path, set, first_failure ? NULL : &first_failure);
        if (!to)
            continue;
        to->own_dir = g_strdup(dir);
        return to;
    }

    if (first_failure)
        g_propagate_error(error, g_steal_pointer(&first_failure));
    else
        g_set_error(error, LP_PLOT_ERROR, 0, "%s is a link; choose a folder with -o", dir);
    return NULL;
}

void lp_destination_close(lp_destination *to)
{
    g_clear_pointer(&to->draft, lp_draft_close);
    if (to->made_dir)
        rmdir(to->dir);

    g_clear_pointer(&to->earlier, g_hash_table_unref);
    g_hash_table_unref(to->names);
    g_hash_table_unref(to->kept);
    g_free(to->dir);
    g_free(to->set);
    g_free(to->own_dir);
    g_free(to);
}

const char *lp_destination_dir(const lp_destination *to)
{
    return to->dir;
}

static gboolean is_taken(const lp_destination *to, const char *name)
{
    return exists(to->dir, name) && !g_hash_table_contains(to->earlier, name);
}

const char *lp_destination_name(lp_destination *to, const char *stem, const char *extension)
{
    g_autofree char *wanted = g_strconcat(stem, ".", extension, NULL);
    char *name = g_hash_table_lookup(to->names, wanted);
    if (name)
        return name;

    for (unsigned attempt = 0;; attempt++) {
        g_autofree char *other_stem = candidate(stem, attempt);
        name = g_strconcat(other_stem, ".", extension, NULL);
        if (!is_taken(to, name))
            break;
        g_hash_table_add(to->kept, name);
    }
    g_hash_table_insert(to->names, g_steal_pointer(&wanted), name);
    return name;
}

gboolean lp_destination_put(lp_destination *to, const char *stem, const char *extension,
                            const char *bytes, size_t size, GError **error)
{
    const char *name = lp_destination_name(to, stem, extension);
    return lp_draft_write(to->draft, name, bytes, size) || cannot("write", to->dir, name, error);
}

const char *lp_destination_draft(const lp_destination *to)
{
    return lp_draft_dir(to->draft);
}

gboolean lp_destination_lend(const lp_destination *to, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(to->dir, name, NULL);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return FALSE;
    return lp_draft_write(to->draft, name, bytes, size) || cannot("copy", to->dir, name, error);
}

void lp_destination_discard(const lp_destination *to, const char *name)
{
    remove_file(lp_draft_dir(to->draft), name);
}

/* A name may have been given to a plot that was not drawn. */
static lp_checksums *list_drafted(const lp_destination *to)
{
    lp_checksums *files = lp_checksums_new();
    GHashTableIter names;
    g_hash_table_iter_init(&names, to->names);
    for (void *name; g_hash_table_iter_next(&names, NULL, &name);) {
        g_autofree char *path = g_build_filename(lp_draft_dir(to->draft), name, NULL);
        char *checksum = lp_file_checksum(path);
        if (checksum)
            g_hash_table_insert(files, g_strdup(name), checksum);
    }
    return files;
}

/* Making the files can take minutes. */
static gboolean check_still_free(lp_destination *to, const GList *names, GError **error)
{
    if (!look_for_earlier(to, error))
        return FALSE;

    for (; names; names = names->next) {
        if (!is_taken(to, names->data))
            continue;
        g_autofree char *path = g_build_filename(to->dir, names->data, NULL);
        g_set_error(error, LP_PLOT_ERROR, 0,
                    "something else has just written %s, so nothing was replaced; try again", path);
        return FALSE;
    }
    return TRUE;
}

static gboolean holds_nothing_else(const lp_destination *to)
{
    g_autofree char *list = lp_manifest_name(to->set);
    g_autofree char *draft = g_path_get_basename(lp_draft_dir(to->draft));
    g_autoptr(GDir) entries = g_dir_open(to->dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (!g_hash_table_contains(to->earlier, name) && !g_str_equal(name, list) &&
            !g_str_equal(name, draft))
            return FALSE;
    return entries != NULL;
}

/* Each file has a mode of its own, so a folder that is also the user's can stay as it is. */
static void restrict_folder(const lp_destination *to, lp_audience audience)
{
    if (!(to->made_dir || to->own_dir) || !holds_nothing_else(to))
        return;

    int fd = open(to->dir, O_RDONLY | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW);
    if (fd < 0)
        return;
    lp_audience_impose(audience, fd);
    close(fd);
}

static gboolean put_list(const lp_destination *to, lp_checksums *files, lp_checksums *others,
                         lp_audience audience, GError **error)
{
    g_autofree char *name = lp_manifest_name(to->set);
    g_autofree char *text = lp_manifest_text(files, others);
    if (lp_draft_write(to->draft, name, text, strlen(text)) &&
        lp_draft_move_up(to->draft, name, audience))
        return TRUE;
    return cannot("write", to->dir, name, error);
}

/* Of `files`, but for those in `except`, which may be NULL. */
static gboolean remove_files(const char *dir, lp_checksums *files, lp_checksums *except,
                             GError **error)
{
    g_autoptr(GList) names = g_hash_table_get_keys(files);
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *path = g_build_filename(dir, name->data, NULL);
        gboolean stays = except && g_hash_table_contains(except, name->data);
        if (!stays && unlink(path) < 0 && errno != ENOENT)
            return cannot("remove", dir, name->data, error);
    }
    return TRUE;
}

static char *join_sorted(GList *names)
{
    g_autoptr(GList) sorted = g_list_sort(names, (GCompareFunc)strcmp);
    GString *text = g_string_new(NULL);
    for (const GList *name = sorted; name; name = name->next)
        g_string_append_printf(text, "%s%s", name->prev ? ", " : "", lp_text(name->data).text);
    return g_string_free(text, FALSE);
}

static void tell_of_others(const lp_destination *to, lp_checksums *files, GPtrArray *warnings)
{
    if (to->own_dir && !g_str_equal(to->own_dir, to->dir))
        g_ptr_array_add(warnings, g_strdup_printf("%s is no folder that lastprof can use, and "
                                                  "stays as it is.",
                                                  to->own_dir));
    if (g_hash_table_size(to->kept) == 0)
        return;

    GList *renamed = NULL;
    GHashTableIter names;
    g_hash_table_iter_init(&names, to->names);
    for (void *wanted, *name; g_hash_table_iter_next(&names, &wanted, &name);)
        if (!g_str_equal(wanted, name) && g_hash_table_contains(files, name))
            renamed = g_list_prepend(renamed, name);

    g_autofree char *kept = join_sorted(g_hash_table_get_keys(to->kept));
    g_autofree char *instead = join_sorted(renamed);
    g_ptr_array_add(warnings,
                    g_strdup_printf("Warning: left untouched in %s, as changed or not written by "
                                    "this command: %s.%s%s%s",
                                    to->dir, kept, *instead ? " Written instead: " : "", instead,
                                    *instead ? "." : ""));
}

static void remove_set(const char *dir, const char *set)
{
    gboolean is_listed = FALSE;
    g_autoptr(lp_checksums) files = find_earlier(dir, set, NULL, &is_listed);
    g_autofree char *list = lp_manifest_name(set);
    lp_draft_sweep(dir);
    if (!remove_files(dir, files, NULL, NULL))
        return;

    if (is_listed)
        remove_file(dir, list);
    if (is_listed || g_hash_table_size(files) > 0)
        rmdir(dir);
}

/* `except` is one of the folders, or NULL. */
static void remove_own_sets(const char *dir, const char *set, const char *except)
{
    for (unsigned attempt = 0; attempt < MOST_OWN_FOLDERS; attempt++) {
        g_autofree char *path = candidate(dir, attempt);
        struct stat status;
        if (g_strcmp0(path, except) != 0 && lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            remove_set(path, set);
    }
}

gboolean lp_destination_publish(lp_destination *to, lp_audience audience, GPtrArray *warnings,
                                GError **error)
{
    g_autoptr(lp_checksums) files = list_drafted(to);
    g_autoptr(GList) names = g_hash_table_get_keys(files);
    if (!check_still_free(to, names, error))
        return FALSE;
    if (!names && g_hash_table_size(to->earlier) == 0)
        return TRUE;
    restrict_folder(to, audience);

    /* Until the end the list has the old files and the new, so being killed disowns neither. */
    if (!put_list(to, files, to->earlier, audience, error) ||
        !remove_files(to->dir, to->earlier, files, error))
        return FALSE;
    for (const GList *name = names; name; name = name->next)
        if (!lp_draft_move_up(to->draft, name->data, audience))
            return cannot("write", to->dir, name->data, error);

    if (to->own_dir)
        remove_own_sets(to->own_dir, to->set, to->dir);
    tell_of_others(to, files, warnings);
    return put_list(to, files, NULL, audience, error);
}

void lp_destination_remove_own(const char *dir, const char *set)
{
    remove_own_sets(dir, set, NULL);
}
