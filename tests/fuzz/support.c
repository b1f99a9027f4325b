#include "tests/fuzz/support.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *scratch;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, struct FTW *place)
{
    return place->level ? remove(path) : 0;
}

static void empty_scratch(void)
{
    if (nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0)
        g_error("cannot empty %s", scratch);
}

static void remove_scratch(void)
{
    empty_scratch();
    rmdir(scratch);
}

static void print_failure(const char *text)
{
    dprintf(STDERR_FILENO, "%s\n", text);
}

/* GLib only complains of a NULL text or of invalid UTF-8, and libFuzzer misses its SIGTRAP. */
static void abort_on_log(G_GNUC_UNUSED const char *domain, GLogLevelFlags level, const char *text,
                         G_GNUC_UNUSED void *data)
{
    if (level & (G_LOG_LEVEL_INFO | G_LOG_LEVEL_DEBUG))
        return;
    dprintf(STDERR_FILENO, "ERROR from GLib: %s\n", text);
    abort();
}

void lp_fuzz_start_afresh(void)
{
    if (scratch) {
        empty_scratch();
        return;
    }
    scratch = g_dir_make_tmp("lastprof-fuzz-XXXXXX", NULL);
    if (!scratch || chdir(scratch) < 0 || atexit(remove_scratch) != 0)
        g_error("cannot make a scratch folder");
    g_setenv("PATH", scratch, TRUE);
    g_set_printerr_handler(print_failure);
    g_log_set_default_handler(abort_on_log, NULL);
    stdout = stderr = fopen("/dev/null", "we");
}

void lp_fuzz_write(const char *path, const void *bytes, size_t size)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    /* g_file_set_contents would wait for the disk. */
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0 || write(fd, bytes, size) != (ssize_t)size || close(fd) < 0)
        g_error("cannot write %s", path);
}

void lp_fuzz_write_binary(const char *path)
{
    static char *bytes;
    static gsize size;
    if (!bytes && !g_file_get_contents(LP_SAMPLE_BINARY, &bytes, &size, NULL))
        g_error("cannot read " LP_SAMPLE_BINARY);
    lp_fuzz_write(path, bytes, size);
}

char **lp_fuzz_pieces(const uint8_t *data, size_t size, unsigned count)
{
    char **pieces = g_new0(char *, count + 1);
    for (size_t i = 0, at = 0; i < count; i++) {
        pieces[i] = g_strndup((const char *)data + at, size - at);
        at = MIN(at + strlen(pieces[i]) + 1, size);
    }
    return pieces;
}

int lp_fuzz_command(int (*command)(char **argv), const char *arguments)
{
    g_autofree char *line = g_strconcat("lastprof command ", arguments, NULL);
    g_auto(GStrv) argv = g_strsplit(line, " ", -1);
    return command(argv);
}
