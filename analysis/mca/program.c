#include "analysis/mca/program.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "llvm-mca"

enum { VERSION_TIMEOUT_MS = 5000, MOST_OUTPUT_BYTES = 64 << 20 };

static void fail(GError **error, const char *reason)
{
    g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, reason);
}

/* A file in memory, since a pipe would have to be fed while the output is read. */
static int open_input(const char *input, GError **error)
{
    size_t size = strlen(input);
    int fd = memfd_create("lastprof-listing", MFD_CLOEXEC);
    if (fd >= 0 && pwrite(fd, input, size, 0) == (ssize_t)size)
        return fd;

    fail(error, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

static void redirect_input(void *fd)
{
    dup2(*(const int *)fd, STDIN_FILENO);
}

static char *read_all(int fd, int64_t deadline_us, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);

    while (output->len < MOST_OUTPUT_BYTES) {
        int64_t left_ms = (deadline_us - g_get_monotonic_time()) / 1000;
        if (left_ms <= 0) {
            fail(error, "it took too long");
            return NULL;
        }
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)left_ms) <= 0)
            continue;

        char block[16384];
        ssize_t count = read(fd, block, sizeof block);
        if (count == 0)
            return g_string_free(g_steal_pointer(&output), FALSE);
        if (count > 0)
            g_string_append_len(output, block, count);
    }

    fail(error, "it printed without end");
    return NULL;
}

char *lp_mca_run(const char *const *argv, const char *input, unsigned timeout_ms, GError **error)
{
    int from = open_input(input, error), to = -1;
    if (from < 0)
        return NULL;

    GPid child = 0;
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL;
    gboolean has_started = g_spawn_async_with_pipes(
        NULL, (char **)argv, NULL, flags, redirect_input, &from, &child, NULL, &to, NULL, error);
    close(from);
    if (!has_started)
        return NULL;

    char *output = read_all(to, g_get_monotonic_time() + (int64_t)timeout_ms * 1000, error);
    close(to);

    /* It is judged by what it has printed, so there is nothing left to wait for. */
    kill(child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return output;
}

static gboolean is_program(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0;
}

/* N for a name that is PREFIX and then N; else 0. */
static unsigned version_in_name(const char *name, const char *prefix)
{
    guint64 version = 0;
    if (g_str_has_prefix(name, prefix))
        g_ascii_string_to_unsigned(name + strlen(prefix), 10, 1, 999, &version, NULL);
    return (unsigned)version;
}

/* To start it takes as long as a few loops do, so its place is asked first. */
static unsigned version_of(const char *path)
{
    static const char debian_folder[] = "/usr/lib/llvm-", banner[] = "LLVM version ";

    g_autofree char *real = realpath(path, NULL);
    if (real && g_str_has_prefix(real, debian_folder))
        return (unsigned)strtoul(real + strlen(debian_folder), NULL, 10);

    const char *argv[] = {path, "--version", NULL};
    g_autofree char *output = lp_mca_run(argv, "", VERSION_TIMEOUT_MS, NULL);
    const char *found = output ? strstr(output, banner) : NULL;
    return found ? (unsigned)strtoul(found + strlen(banner), NULL, 10) : 0;
}

/* With a version of 0, it finds out. Of equals the first stays. */
static void consider(lp_mca_program *best, const char *path, unsigned version)
{
    if (!is_program(path))
        return;
    if (!version)
        version = version_of(path);

    if (!best->path || version > best->version)
        *best = (lp_mca_program){g_intern_string(path), version};
}

/* Each FOLDER/PREFIXN/REST. */
static void consider_numbered(lp_mca_program *best, const char *folder, const char *prefix,
                              const char *rest)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        unsigned version = version_in_name(name, prefix);
        if (!version)
            continue;

        g_autofree char *path = g_build_filename(folder, name, rest, NULL);
        consider(best, path, version);
    }
}

lp_mca_program lp_mca_search(const char *search_path, const char *libraries)
{
    lp_mca_program best = {0};
    g_auto(GStrv) folders = g_strsplit(search_path, ":", -1);

    /* The current folder may be somebody else's recording. */
    for (char **folder = folders; *folder; folder++) {
        if (!g_path_is_absolute(*folder))
            continue;

        g_autofree char *plain = g_build_filename(*folder, NAME, NULL);
        consider(&best, plain, 0);
        consider_numbered(&best, *folder, NAME "-", NULL);
    }

    consider_numbered(&best, libraries, "llvm-", "bin/" NAME);
    return best;
}

lp_mca_program lp_mca_find(void)
{
    const char *chosen = g_getenv("LASTPROF_LLVM_MCA");
    if (!chosen)
        return lp_mca_search(g_getenv("PATH") ?: "", "/usr/lib");

    lp_mca_program found = {0};
    g_autofree char *path = g_find_program_in_path(chosen);
    if (path)
        consider(&found, path, 0);
    return found;
}

char *lp_mca_fault(lp_mca_program program)
{
    if (!program.path)
        return g_strdup(NAME " is not on PATH");
    if (!program.version)
        return g_strdup_printf("%s does not tell its version", program.path);
    return g_strdup_printf("%s is of LLVM %u, which is too old", program.path, program.version);
}
