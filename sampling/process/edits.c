#include "sampling/process/edits.h"

#include "recording/files.h"
#include "sampling/process/source_list.h"
#include "symbols/dwarf/trim.h"
#include "symbols/elf/source_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* For one recorder. Changes are sought every second, or so that the file system gets at most 100
 * questions a second. */
enum {
    MOST_FILES = 4096,
    MOST_BYTES = 32 << 20,
    LEAST_PAUSE_US = 1000000,
    PAUSE_US_PER_FILE = 10000,
};

typedef struct {
    int fd;
    lp_module_record module;
} request;

typedef struct {
    char *path, *kept_name;
    struct stat status;
    GBytes *text;
} held_source;

struct lp_edits {
    char *files_dir;
    GThread *thread;
    GAsyncQueue *requests; /* it ends when it is handed this very struct */
    int is_finishing;
    /* The thread's own: */
    GPtrArray *held;   /* of held_source */
    GPtrArray *claims; /* the paths of the marks that it has made */
    uint64_t read_bytes;
};

static void free_held(void *data)
{
    held_source *source = data;
    g_free(source->path);
    g_free(source->kept_name);
    g_bytes_unref(source->text);
    g_free(source);
}

/* Whether the file is still the one that it was. A hitch of the file system is no change. */
static gboolean is_unchanged(const held_source *source)
{
    struct stat now;
    if (stat(source->path, &now) < 0)
        return errno != ENOENT && errno != ENOTDIR;
    return lp_mtime_ns(&now) == lp_mtime_ns(&source->status) &&
           now.st_size == source->status.st_size;
}

static void hold(lp_edits *edits, const lp_listed_source *listed, const char *build)
{
    struct stat status;
    if (stat(listed->path, &status) < 0 || lp_mtime_ns(&status) != listed->mtime_ns ||
        edits->read_bytes + status.st_size > MOST_BYTES || status.st_size == 0)
        return;

    char *bytes = NULL;
    gsize size = 0;
    if (!g_file_get_contents(listed->path, &bytes, &size, NULL))
        return;

    held_source *source = g_new(held_source, 1);
    *source = (held_source){g_strdup(listed->path),
                            lp_kept_source_name(LP_SOURCE_RESCUED, build, listed->path), status,
                            g_bytes_new_take(bytes, size)};
    edits->read_bytes += size;
    if (is_unchanged(source))
        g_ptr_array_add(edits->held, source);
    else
        free_held(source);
}

static gboolean claim(lp_edits *edits, const request *asked)
{
    g_autoptr(lp_trim) binary = lp_trim_open(asked->fd);
    if (!lp_trim_leads_to_dwarf(binary) || g_atomic_int_get(&edits->is_finishing))
        return FALSE;

    g_autofree char *build = lp_build_of(&asked->module);
    char *mark = lp_claim_task(edits->files_dir, build);
    if (mark)
        g_ptr_array_add(edits->claims, mark);
    return mark != NULL;
}

/* The first binaries get a child process each, at once. Those of a program with very many wait a
 * moment to share one. */
static void gather(lp_edits *edits, GPtrArray *requests)
{
    enum { FEW_BINARIES = 16, MOST_TOGETHER = 256, PATIENCE_US = 250000 };
    gint64 until_us = g_get_monotonic_time() + PATIENCE_US;

    while (edits->claims->len >= FEW_BINARIES && requests->len < MOST_TOGETHER) {
        gint64 left_us = until_us - g_get_monotonic_time();
        void *next = g_async_queue_timeout_pop(edits->requests, MAX(left_us, 0));
        if (next == edits)
            g_async_queue_push(edits->requests, next);
        if (!next || next == edits)
            return;
        g_ptr_array_add(requests, next);
    }
}

/* Takes the request. */
static void watch(lp_edits *edits, request *first)
{
    g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(requests, first);
    gather(edits, requests);

    g_autofree lp_child_task *tasks = g_new(lp_child_task, requests->len);
    unsigned count = 0;
    for (unsigned i = 0; i < requests->len; i++) {
        const request *asked = requests->pdata[i];
        if (claim(edits, asked))
            tasks[count++] = (lp_child_task){asked->fd, &asked->module};
    }

    g_autoptr(GPtrArray) lists = lp_list_sources(tasks, count, &edits->is_finishing);
    for (unsigned task = 0; task < count; task++) {
        g_autofree char *build = lp_build_of(tasks[task].data);
        const GArray *sources = lists->pdata[task];
        for (unsigned i = 0; i < sources->len && edits->held->len < MOST_FILES; i++)
            if (!g_atomic_int_get(&edits->is_finishing))
                hold(edits, &g_array_index(sources, lp_listed_source, i), build);
    }
}

/* One that cannot be written now is tried again the next time. */
static void keep_changed(lp_edits *edits)
{
    for (unsigned i = edits->held->len; i-- > 0;) {
        const held_source *source = edits->held->pdata[i];
        if (!is_unchanged(source) &&
            lp_keep_bytes(edits->files_dir, source->kept_name, source->text, NULL))
            g_ptr_array_remove_index_fast(edits->held, i);
    }
}

static void *run(void *data)
{
    lp_edits *edits = data;
    for (;;) {
        uint64_t pause_us = MAX(LEAST_PAUSE_US, (uint64_t)edits->held->len * PAUSE_US_PER_FILE);
        void *next = edits->held->len ? g_async_queue_timeout_pop(edits->requests, pause_us)
                                      : g_async_queue_pop(edits->requests);
        if (next == edits)
            break;

        if (next)
            watch(edits, next);
        else
            keep_changed(edits);
    }

    keep_changed(edits);
    for (unsigned i = 0; i < edits->claims->len; i++)
        unlink(edits->claims->pdata[i]);
    return NULL;
}

static void free_edits(lp_edits *edits)
{
    g_async_queue_unref(edits->requests);
    g_ptr_array_unref(edits->held);
    g_ptr_array_unref(edits->claims);
    g_free(edits->files_dir);
    g_free(edits);
}

lp_edits *lp_edits_start(const char *files_dir)
{
    lp_edits *edits = g_new(lp_edits, 1);
    *edits = (lp_edits){.files_dir = g_strdup(files_dir),
                        .requests = g_async_queue_new(),
                        .held = g_ptr_array_new_with_free_func(free_held),
                        .claims = g_ptr_array_new_with_free_func(g_free)};

    edits->thread = g_thread_try_new("edits", run, edits, NULL);
    if (!edits->thread)
        g_clear_pointer(&edits, free_edits);
    return edits;
}

void lp_edits_finish(lp_edits *edits)
{
    g_atomic_int_set(&edits->is_finishing, TRUE);
    g_async_queue_push(edits->requests, edits);
    g_thread_join(edits->thread);
    free_edits(edits);
}

void lp_edits_watch(lp_edits *edits, int fd, const lp_module_record *module)
{
    request *asked = g_new(request, 1);
    *asked = (request){fd, *module};
    g_async_queue_push(edits->requests, asked);
}
