#include "sampling/process/keeper.h"

#include "recording/files.h"
#include "recording/sourceless.h"
#include "sampling/process/copies.h"
#include "symbols/elf/source_file.h"

#include <inttypes.h>
#include <unistd.h>

struct lp_keeper {
    char *files_dir;
    uint64_t max_bytes;
    GThread *thread;
    GAsyncQueue *to_keep, *kept;

    /* The thread's own. Listing the folder for every copy would take quadratic time. */
    unsigned copies;
    unsigned unlisted, most_unlisted; /* copies since it was listed */
    uint64_t unlisted_room_bytes;     /* that further such copies may take */
};

gboolean lp_keepsake_was_overwritten(const lp_keepsake *binary)
{
    struct stat now;
    return fstat(binary->fd, &now) == 0 && (lp_mtime_ns(&now) != lp_mtime_ns(&binary->status) ||
                                            now.st_size != binary->status.st_size);
}

char *lp_keepsake_name(const lp_keepsake *binary)
{
    /* Every rank would have to read so much. */
    enum { MOST_HASHED_BYTES = 16 << 20 };
    if (binary->fd < 0 || (!binary->build_id && binary->status.st_size <= MOST_HASHED_BYTES))
        return NULL;

    g_autofree char *dated =
        g_strdup_printf("%s %" PRIu64, binary->path, lp_mtime_ns(&binary->status));
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, dated, -1);

    /* A stripped binary has the build ID of the whole one, so the size is part of the name. */
    g_autofree char *identity = g_strdup_printf(
        "%s-%jd", binary->build_id ? binary->build_id : hash, (intmax_t)binary->status.st_size);
    return lp_copy_name(identity, binary->path);
}

static char *name_for(const lp_keepsake *binary)
{
    char *name = lp_keepsake_name(binary);
    g_autofree char *identity = name ? NULL : lp_content_name(binary->fd);
    return identity ? lp_copy_name(identity, binary->path) : name;
}

static gboolean is_intact(lp_keepsake *binary, const char *name)
{
    if (name && !lp_keepsake_was_overwritten(binary))
        return TRUE;

    g_set_error(&binary->failure, LP_RECORDING_ERROR, 0, "it changed during the run");
    return FALSE;
}

/* Other ranks fill the folder too, so only a small part of its room is taken on trust. */
static void settle(lp_keeper *keeper)
{
    enum { FEW_COPIES = 64, TRUSTED_ONE_IN = 8 };
    lp_settle_copies(keeper->files_dir, keeper->max_bytes);
    keeper->unlisted = 0;
    if (keeper->copies < FEW_COPIES)
        return;

    g_autoptr(GArray) files = lp_kept_files(keeper->files_dir);
    uint64_t max_bytes = keeper->max_bytes ? keeper->max_bytes : UINT64_MAX;
    keeper->most_unlisted = files->len / TRUSTED_ONE_IN;
    keeper->unlisted_room_bytes =
        (max_bytes - MIN(lp_kept_bytes(files), max_bytes)) / TRUSTED_ONE_IN;
}

static void copy(lp_keeper *keeper, lp_keepsake *binary, const char *name)
{
    g_autoptr(lp_draft) draft = lp_draft_claim(keeper->files_dir, name, &binary->failure);
    if (!draft)
        return;

    g_autoptr(lp_trim) trim = lp_trim_open(binary->fd);
    binary->embeds_source = lp_is_sourceless(keeper->files_dir) && lp_trim_withhold_source(trim);

    uint64_t size_bytes = binary->status.st_size;
    gboolean fits =
        keeper->unlisted < keeper->most_unlisted && size_bytes <= keeper->unlisted_room_bytes;
    gboolean written =
        fits ? lp_write_fitting_copy(keeper->max_bytes, name, trim, draft->fd)
             : lp_write_copy(keeper->files_dir, keeper->max_bytes, name, trim, draft->fd);
    binary->is_own_copy =
        is_intact(binary, name) && lp_draft_publish(draft, written, &binary->failure);

    keeper->copies++;
    if (fits) {
        keeper->unlisted++;
        keeper->unlisted_room_bytes -= size_bytes;
    } else {
        settle(keeper);
    }
}

static void keep(lp_keeper *keeper, lp_keepsake *binary)
{
    char magic[SELFMAG];
    if (pread(binary->fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return;

    g_autofree char *name = name_for(binary);
    g_autofree char *job_dir = g_path_get_dirname(keeper->files_dir);
    if (!g_file_test(job_dir, G_FILE_TEST_IS_DIR)) /* and it must not come back */
        g_set_error(&binary->failure, LP_RECORDING_ERROR, 0, "its folder was removed");
    else if (is_intact(binary, name))
        copy(keeper, binary, name);

    if (!binary->failure)
        binary->kept = g_steal_pointer(&name);
}

/* Ends when it is handed the keeper itself. */
static void *run(void *data)
{
    lp_keeper *keeper = data;
    for (void *binary; (binary = g_async_queue_pop(keeper->to_keep)) != keeper;) {
        keep(keeper, binary);
        g_async_queue_push(keeper->kept, binary);
    }

    if (keeper->unlisted)
        settle(keeper);
    return NULL;
}

lp_keeper *lp_keeper_new(const char *files_dir, uint64_t max_bytes)
{
    lp_keeper *keeper = g_new(lp_keeper, 1);
    *keeper = (lp_keeper){.files_dir = g_strdup(files_dir),
                          .max_bytes = max_bytes,
                          .to_keep = g_async_queue_new(),
                          .kept = g_async_queue_new()};
    return keeper;
}

void lp_keeper_free(lp_keeper *keeper)
{
    lp_keeper_wait(keeper);
    g_async_queue_unref(keeper->to_keep);
    g_async_queue_unref(keeper->kept);
    g_free(keeper->files_dir);
    g_free(keeper);
}

void lp_keeper_add(lp_keeper *keeper, lp_keepsake *binary)
{
    if (!keeper->thread)
        keeper->thread = g_thread_try_new("keeper", run, keeper, NULL);
    g_async_queue_push(keeper->to_keep, binary);
}

void lp_keeper_wait(lp_keeper *keeper)
{
    g_async_queue_push(keeper->to_keep, keeper);
    if (keeper->thread)
        g_thread_join(g_steal_pointer(&keeper->thread));
    else
        run(keeper); /* at the process limit there was no thread to be had */
}

lp_keepsake *lp_keeper_take(lp_keeper *keeper)
{
    return g_async_queue_try_pop(keeper->kept);
}
