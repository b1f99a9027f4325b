#include "plots/files/manifest.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADING "# lastprof wrote these files, and replaces them only while they are unchanged.\n"

lp_checksums *lp_checksums_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

GMappedFile *lp_map_plain_file(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;

    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    GMappedFile *file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    close(fd);
    return file;
}

char *lp_file_checksum(const char *path)
{
    g_autoptr(GMappedFile) file = lp_map_plain_file(path);
    if (!file)
        return NULL;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
}

char *lp_manifest_name(const char *set)
{
    return g_strconcat(".", set, ".lastprof", NULL);
}

/* The lines after the heading; NULL if the file is no list. */
static char **read_lines(const char *path)
{
    g_autoptr(GMappedFile) file = lp_map_plain_file(path);
    if (!file || g_mapped_file_get_length(file) == 0)
        return NULL;
    g_autofree char *text =
        g_strndup(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    return g_str_has_prefix(text, HEADING) ? g_strsplit(text + strlen(HEADING), "\n", -1) : NULL;
}

/* A list may be someone else's work. It speaks only for its owner's files in its own folder. */
static void verify_line(const char *dir, char *line, uid_t owner, lp_checksums *intact,
                        GHashTable *changed)
{
    char *space = strchr(line, ' ');
    if (!space)
        return;
    *space = '\0';
    g_autofree char *name = g_uri_unescape_string(space + 1, NULL);
    if (!name || !*name || strchr(name, '/'))
        return;

    g_autofree char *path = g_build_filename(dir, name, NULL);
    struct stat status;
    if (lstat(path, &status) < 0 || g_hash_table_contains(intact, name))
        return;

    g_autofree char *checksum = status.st_uid == owner ? lp_file_checksum(path) : NULL;
    if (g_strcmp0(checksum, line) == 0) {
        g_hash_table_remove(changed, name);
        g_hash_table_insert(intact, g_steal_pointer(&name), g_steal_pointer(&checksum));
    } else {
        g_hash_table_add(changed, g_steal_pointer(&name));
    }
}

lp_checksums *lp_manifest_verify(const char *dir, const char *set, GHashTable *changed)
{
    g_autofree char *name = lp_manifest_name(set);
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_auto(GStrv) lines = read_lines(path);
    struct stat status;
    if (!lines || lstat(path, &status) < 0)
        return NULL;

    g_autoptr(GHashTable) unasked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    lp_checksums *intact = lp_checksums_new();
    for (char **line = lines; *line; line++)
        verify_line(dir, *line, status.st_uid, intact, changed ? changed : unasked);
    return intact;
}

static void append_lines(GString *text, lp_checksums *files)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(files), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        g_autofree char *escaped = g_uri_escape_string(name->data, NULL, FALSE);
        g_string_append_printf(text, "%s %s\n", (char *)g_hash_table_lookup(files, name->data),
                               escaped);
    }
}

char *lp_manifest_text(lp_checksums *files, lp_checksums *others)
{
    GString *text = g_string_new(HEADING);
    append_lines(text, files);
    if (others)
        append_lines(text, others);
    return g_string_free(text, FALSE);
}
