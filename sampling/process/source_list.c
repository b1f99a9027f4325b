#include "sampling/process/source_list.h"

#include "recording/files.h"
#include "symbols/binary.h"
#include "symbols/elf/source_file.h"

#include "sampling/base/descriptors.h"
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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

static gboolean is_one_of_two(int fd, const void *pair)
{
    return fd == ((const int *)pair)[0] || fd == ((const int *)pair)[1];
}

static G_GNUC_NORETURN void write_list(int fd, const lp_module_record *module, int to)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    lp_close_descriptors(is_one_of_two, (int[]){fd, to});

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    lp_binary *binary = lp_binary_open(&(lp_binary_options){path, module->path, NULL}, NULL);
    listing l = {binary,
                 {module->path, module->build_id, module->mtime_ns},
                 g_hash_table_new(g_str_hash, g_str_equal),
                 fdopen(to, "w")};
    if (binary && l.out) {
        lp_binary_each_source(binary, consider, &l);
        fflush(l.out);
    }
    _exit(0);
}

/* Returns whether it has come to the end. */
static gboolean read_all(int from, GString *into, const int *stop)
{
    enum { PATIENCE_MS = 10 };
    while (!g_atomic_int_get(stop)) {
        if (poll(&(struct pollfd){from, POLLIN, 0}, 1, PATIENCE_MS) <= 0)
            continue;

        char block[4096];
        ssize_t count = read(from, block, sizeof block);
        if (count <= 0)
            return count == 0;
        g_string_append_len(into, block, count);
    }
    return FALSE;
}

static void ask_child(int fd, const lp_module_record *module, GString *answer, const int *stop)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;

    pid_t child = fork();
    if (child == 0)
        write_list(fd, module, ends[1]);
    close(ends[1]);

    if (child > 0 && !read_all(ends[0], answer, stop))
        kill(child, SIGKILL);
    if (child > 0)
        waitpid(child, NULL, 0);
    close(ends[0]);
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
    g_autoptr(GString) answer = g_string_new(NULL);
    ask_child(fd, module, answer, stop);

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
