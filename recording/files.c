#include "recording/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_PREFIX ".new-"

char *lp_kept_path(const char *files_dir, const char *name)
{
    g_auto(GStrv) steps = g_strsplit(name, "/", -1);
    if (!*name || g_strv_contains((const char *const *)steps, ".."))
        return NULL;
    return g_build_filename(files_dir, name, NULL);
}

static void set_from_errno(GError **error)
{
    g_set_error_literal(error, LP_RECORDING_ERROR, errno, g_strerror(errno));
}

static lp_draft *prepare_draft(const char *files_dir, const char *name, GError **error)
{
    char *path = lp_kept_path(files_dir, name);
    if (!path) {
        g_set_error(error, LP_RECORDING_ERROR, EINVAL, "'%s' is no name for a kept file", name);
        return NULL;
    }

    lp_draft *draft = g_new(lp_draft, 1);
    *draft = (lp_draft){.fd = -1, .path = path};
    return draft;
}

static gboolean open_unique(lp_draft *draft, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(draft->path);
    g_autofree char *temporary = g_build_filename(parent, DRAFT_PREFIX "XXXXXX", NULL);
    draft->fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0600);
    if (draft->fd < 0) {
        set_from_errno(error);
        return FALSE;
    }

    draft->temporary = g_steal_pointer(&temporary);
    return TRUE;
}

/* Another rank is copying it, or just has; an old piece is what a killed one left. */
static gboolean is_fresh(const char *temporary)
{
    enum { STALE_SECONDS = 60 };
    struct stat status;
    return stat(temporary, &status) < 0 || time(NULL) - status.st_mtime < STALE_SECONDS;
}

/* Not the folders above: a recording that the user has removed must not come half back. */
static gboolean make_folders(const char *files_dir, const char *name, const char *parent)
{
    if (mkdir(files_dir, 0700) < 0 && errno != EEXIST)
        return FALSE;
    return !strchr(name, '/') || g_mkdir_with_parents(parent, 0700) == 0;
}

lp_draft *lp_draft_claim(const char *files_dir, const char *name, GError **error)
{
    g_autoptr(lp_draft) draft = prepare_draft(files_dir, name, error);
    if (!draft || g_file_test(draft->path, G_FILE_TEST_EXISTS))
        return NULL;

    g_autofree char *parent = g_path_get_dirname(draft->path);
    g_autofree char *base = g_path_get_basename(draft->path);
    g_autofree char *temporary = g_strconcat(parent, "/" DRAFT_PREFIX, base, NULL);
    if (make_folders(files_dir, name, parent))
        draft->fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (draft->fd >= 0) {
        draft->temporary = g_steal_pointer(&temporary);
    } else if (errno != EEXIST) {
        set_from_errno(error);
        return NULL;
    } else if (is_fresh(temporary) || !open_unique(draft, error)) {
        return NULL;
    }

    gboolean was_finished_meanwhile = g_file_test(draft->path, G_FILE_TEST_EXISTS);
    return was_finished_meanwhile ? NULL : g_steal_pointer(&draft);
}

lp_draft *lp_draft_again(const char *files_dir, const char *name, GError **error)
{
    g_autoptr(lp_draft) draft = prepare_draft(files_dir, name, error);
    return draft && open_unique(draft, error) ? g_steal_pointer(&draft) : NULL;
}

gboolean lp_draft_publish(lp_draft *draft, gboolean written, GError **error)
{
    /* A network file system may tell of a full disk only when the file is closed. */
    if (written) {
        written = close(draft->fd) == 0;
        draft->fd = -1;
    }
    if (!written || rename(draft->temporary, draft->path) < 0) {
        set_from_errno(error);
        return FALSE;
    }

    g_clear_pointer(&draft->temporary, g_free);
    return TRUE;
}

void lp_draft_free(lp_draft *draft)
{
    if (draft->fd >= 0)
        close(draft->fd);
    if (draft->temporary)
        unlink(draft->temporary);
    g_free(draft->temporary);
    g_free(draft->path);
    g_free(draft);
}

static gboolean send_range(int from, uint64_t from_offset, int to, uint64_t to_offset,
                           uint64_t size)
{
    enum { STEP_BYTES = 1 << 24 };
    if (lseek(to, (off_t)to_offset, SEEK_SET) < 0)
        return FALSE;

    for (off_t at = (off_t)from_offset; size > 0;) {
        ssize_t count = sendfile(to, from, &at, MIN(size, STEP_BYTES));
        if (count == 0)
            errno = ENODATA;
        if (count <= 0)
            return FALSE;
        size -= count;
    }
    return TRUE;
}

gboolean lp_copy_range(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t size)
{
    /* Only whole blocks can be shared. copy_file_range would share none of such a range. */
    enum { BLOCK_BYTES = 4096 };
    uint64_t head = MIN(-from_offset % BLOCK_BYTES, size);
    uint64_t blocks = (size - head) / BLOCK_BYTES * BLOCK_BYTES;
    struct file_clone_range range = {from, from_offset + head, blocks, to_offset + head};

    if (!send_range(from, from_offset, to, to_offset, head))
        return FALSE;

    gboolean is_shared = blocks > 0 && ioctl(to, FICLONERANGE, &range) == 0;
    uint64_t done = is_shared ? head + blocks : head;
    return send_range(from, from_offset + done, to, to_offset + done, size - done);
}

/* For a claim that has given no draft. */
static gboolean is_no_failure(GError *failure, GError **error)
{
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

gboolean lp_keep_file(const char *files_dir, const char *name, int fd, GError **error)
{
    GError *failure = NULL;
    g_autoptr(lp_draft) draft = lp_draft_claim(files_dir, name, &failure);
    if (!draft)
        return is_no_failure(failure, error);

    struct stat status;
    gboolean written =
        fstat(fd, &status) == 0 && lp_copy_range(fd, 0, draft->fd, 0, status.st_size);
    return lp_draft_publish(draft, written, error);
}

static gboolean publish_bytes(lp_draft *draft, GBytes *bytes, GError **error)
{
    size_t left = 0;
    const char *at = g_bytes_get_data(bytes, &left);
    for (ssize_t count; left > 0 && (count = write(draft->fd, at, left)) > 0; at += count)
        left -= count;
    return lp_draft_publish(draft, left == 0, error);
}

gboolean lp_keep_bytes(const char *files_dir, const char *name, GBytes *bytes, GError **error)
{
    GError *failure = NULL;
    g_autoptr(lp_draft) draft = lp_draft_claim(files_dir, name, &failure);
    if (!draft)
        return is_no_failure(failure, error);

    return publish_bytes(draft, bytes, error);
}

gboolean lp_replace_kept_bytes(const char *files_dir, const char *name, GBytes *bytes,
                               GError **error)
{
    g_autoptr(lp_draft) draft = prepare_draft(files_dir, name, error);
    if (!draft)
        return FALSE;

    g_autofree char *parent = g_path_get_dirname(draft->path);
    if (!make_folders(files_dir, name, parent)) {
        set_from_errno(error);
        return FALSE;
    }
    return open_unique(draft, error) && publish_bytes(draft, bytes, error);
}

char *lp_claim_task(const char *files_dir, const char *task)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, task, -1);
    g_autofree char *mark = g_strconcat(files_dir, "/" DRAFT_PREFIX "task-", hash, NULL);
    if (g_file_test(mark, G_FILE_TEST_EXISTS))
        return NULL;

    mkdir(files_dir, 0700);
    int fd = open(mark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return NULL;

    close(fd);
    return g_steal_pointer(&mark);
}

static void clear_kept_file(void *file)
{
    g_free(((lp_kept_file *)file)->name);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const lp_kept_file *)left)->name, ((const lp_kept_file *)right)->name);
}

GArray *lp_kept_files(const char *folder)
{
    GArray *files = g_array_new(FALSE, FALSE, sizeof(lp_kept_file));
    g_array_set_clear_func(files, clear_kept_file);

    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (g_str_has_prefix(name, DRAFT_PREFIX) || lstat(path, &status) < 0 ||
            !S_ISREG(status.st_mode))
            continue;
        lp_kept_file file = {g_strdup(name), status.st_size};
        g_array_append_val(files, file);
    }

    g_array_sort(files, by_name);
    return files;
}

uint64_t lp_kept_bytes(const GArray *files)
{
    uint64_t sum = 0;
    for (unsigned i = 0; i < files->len; i++)
        sum += g_array_index(files, lp_kept_file, i).size_bytes;
    return sum;
}

static gboolean copy_entry(const char *path, const char *to_dir, const char *name, GError **error)
{
    g_autofree char *below = g_build_filename(to_dir, name, NULL);
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        mkdir(to_dir, 0700);
        return lp_copy_kept_files(path, below, NULL, error);
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        set_from_errno(error);
    gboolean kept = fd >= 0 && lp_keep_file(to_dir, name, fd, error);
    if (fd >= 0)
        close(fd);
    if (!kept)
        g_prefix_error(error, "cannot copy %s: ", path);
    return kept;
}

gboolean lp_copy_kept_files(const char *from_dir, const char *to_dir, const char *except,
                            GError **error)
{
    if (!g_file_test(from_dir, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autoptr(GDir) entries = g_dir_open(from_dir, 0, error);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(from_dir, name, NULL);
        if (!g_str_has_prefix(name, DRAFT_PREFIX) && g_strcmp0(name, except) != 0 &&
            !copy_entry(path, to_dir, name, error))
            return FALSE;
    }
    return entries != NULL;
}

char *lp_content_name(int fd)
{
    enum { BLOCK_BYTES = 1 << 16 };
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    g_autofree guchar *block = g_malloc(BLOCK_BYTES);
    ssize_t count;
    for (off_t offset = 0; (count = pread(fd, block, BLOCK_BYTES, offset)) > 0; offset += count)
        g_checksum_update(checksum, block, count);
    return count == 0 ? g_strconcat("sha1-", g_checksum_get_string(checksum), NULL) : NULL;
}

gboolean lp_is_system_file(const char *path)
{
    static const char *const folders[] = {
        "/usr/lib/",     "/usr/lib64/", "/usr/libexec/", "/usr/bin/", "/usr/sbin/",
        "/usr/include/", "/lib/",       "/lib64/",       "/bin/",     "/sbin/"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (g_str_has_prefix(path, folders[i]))
            return TRUE;
    return FALSE;
}

char *lp_build_of(const lp_module_record *module)
{
    if (module->build_id)
        return g_strdup(module->build_id);
    return g_strdup_printf("%s %" PRIu64, module->path, module->mtime_ns);
}

/* By a hash of the path, which may be relative, or too long, or hold "..". */
char *lp_kept_source_name(lp_source_copy kind, const char *build, const char *path)
{
    g_autoptr(GString) key = g_string_new(path);
    if (kind != LP_SOURCE_OF_ANY)
        g_string_append_printf(key, "\n%s", build);
    if (kind == LP_SOURCE_RESCUED)
        g_string_append(key, "\nrescued");

    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, key->str, -1);
    g_autofree char *base = g_path_get_basename(path);
    return g_strdup_printf(LP_KEPT_SOURCES "/%.16s-%.200s", hash, base);
}
