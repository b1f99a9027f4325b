#include "sampling/process/source_list.h"

#include "base/cursor.h"
#include "recording/files.h"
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
    g_autoptr(lp_binary) binary =
        lp_binary_open(&(lp_binary_options){path, module->path, NULL}, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    listing l = {binary, {module->path, module->build_id, module->mtime_ns}, seen, answer};
    if (binary)
        lp_binary_each_source(binary, consider, &l);

    /* An empty entry ends the list. */
    fputc('\0', answer);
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

/* Returns whether the list was whole. */
static gboolean read_list(lp_cursor *answer, GPtrArray *lists)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(lp_listed_source));
    g_array_set_clear_func(sources, clear_listed);
    g_ptr_array_add(lists, sources);

    for (const char *entry; *(entry = lp_cursor_string(answer));) {
        char *path = NULL;
        lp_listed_source source = {.mtime_ns = g_ascii_strtoull(entry, &path, 10)};
        source.path = g_strdup(path);
        g_array_append_val(sources, source);
    }

    g_array_sort(sources, latest_first);
    return !answer->failed;
}

GPtrArray *lp_list_sources(const lp_child_task *tasks, unsigned count, const int *stop)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    /* If a binary is the end of one child, another goes on after it. */
    while (lists->len < count) {
        g_autoptr(GString) answer =
            g_atomic_int_get(stop)
                ? g_string_new(NULL)
                : lp_ask_child_in_turn(tasks + lists->len, count - lists->len, write_list, stop);
        lp_cursor rest = {.at = (const uint8_t *)answer->str, .left = answer->len};
        for (gboolean is_whole = TRUE; is_whole && lists->len < count;)
            is_whole = read_list(&rest, lists);
    }
    return lists;
}
