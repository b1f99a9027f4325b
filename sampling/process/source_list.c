#include "sampling/process/source_list.h"

#include "recording/files.h"
#include "sampling/base/child.h"
#include "symbols/binary.h"
#include "symbols/elf/source_file.h"

#include <inttypes.h>
#include <stdlib.h>

/* Each costs the file system a look-up. */
enum { MOST_CANDIDATES = 10000 };

typedef struct {
    lp_binary *binary;
    lp_dated_binary recorded;
    GHashTable *seen; /* the set of paths */
    FILE *out;
} listing;

static void consider(const char *path, const lp_source_facts *facts, void *data)
{
    listing *l = data;
    if (*path != '/' || lp_is_system_file(path) || g_hash_table_contains(l->seen, path) ||
        g_hash_table_size(l->seen) == MOST_CANDIDATES)
        return;
    g_hash_table_add(l->seen, g_strdup(path));

    struct stat status;
    g_autofree char *real = realpath(path, NULL);
    if (!real || !lp_is_named_like_source(real) || stat(real, &status) < 0 ||
        !S_ISREG(status.st_mode))
        return;

    /* A copy has lost its time, so a report can no longer apply this rule. */
    if (facts->md5 ||
        lp_mtime_ns(&status) <= lp_binary_build_time_ns(l->binary, &l->recorded, facts->directory))
        fprintf(l->out, "%" PRIu64 "%s%c", lp_mtime_ns(&status), path, '\0');
}

static void write_list(const char *path, FILE *answer, const void *data)
{
    const lp_module_record *module = data;
    lp_binary *binary = lp_binary_open(&(lp_binary_options){path, module->path, NULL}, NULL);
    listing l = {binary,
                 {module->path, module->build_id, module->mtime_ns},
                 g_hash_table_new(g_str_hash, g_str_equal),
                 answer};
    if (binary)
        lp_binary_each_source(binary, consider, &l);
}

static void clear_listed(void *source)
{
    g_free(((lp_listed_source *)source)->path);
}

static int latest_first(const void *left, const void *right)
{
    const lp_listed_source *a = left, *b = right;
    return (a->mtime_ns < b->mtime_ns) - (a->mtime_ns > b->mtime_ns);
}

GArray *lp_list_sources(int fd, const lp_module_record *module, const int *stop)
{
    g_autoptr(GString) answer = lp_ask_child(fd, write_list, module, stop);

    GArray *sources = g_array_new(FALSE, FALSE, sizeof(lp_listed_source));
    g_array_set_clear_func(sources, clear_listed);
    const char *end = answer->str + answer->len;
    for (const char *entry = answer->str; entry + strlen(entry) < end; entry += strlen(entry) + 1) {
        char *path = NULL;
        lp_listed_source source = {.mtime_ns = g_ascii_strtoull(entry, &path, 10)};
        source.path = g_strdup(path);
        g_array_append_val(sources, source);
    }

    g_array_sort(sources, latest_first);
    return sources;
}
