#include "sampling/process/launch_log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each entry ends in NUL. The first has the recorder's words, quoted as for a shell, and the others
 * are "PID COMMAND". The address is "PATH NAME", where NAME is the file's and unique. */
struct lp_launch_log {
    int fd;
    char *address;
    off_t read_bytes;
    GHashTable *commands; /* by pid */
};

static gboolean append(int fd, const char *entry)
{
    size_t size = strlen(entry) + 1;
    return write(fd, entry, size) == (ssize_t)size;
}

/* Ends in a further NUL. NULL if the bytes are not there. */
static char *read_range(int fd, off_t from, off_t to)
{
    if (to <= from)
        return NULL;

    g_autofree char *bytes = g_malloc0(to - from + 1);
    return pread(fd, bytes, to - from, from) == to - from ? g_steal_pointer(&bytes) : NULL;
}

lp_launch_log *lp_launch_log_new(char *const *recorder)
{
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *name = g_strconcat("lastprof-launches-", unique, NULL);
    g_autoptr(GString) words = g_string_new(NULL);
    for (char *const *word = recorder; *word; word++) {
        g_autofree char *quoted = g_shell_quote(*word);
        g_string_append_printf(words, "%s ", quoted);
    }

    g_autoptr(lp_launch_log) log = g_new0(lp_launch_log, 1);
    log->fd = memfd_create(name, MFD_CLOEXEC);
    log->address = g_strdup_printf("/proc/%d/fd/%d %s", getpid(), log->fd, name);
    log->read_bytes = (off_t)words->len + 1;
    log->commands = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return log->fd >= 0 && append(log->fd, words->str) ? g_steal_pointer(&log) : NULL;
}

void lp_launch_log_free(lp_launch_log *log)
{
    if (log->fd >= 0)
        close(log->fd);
    g_free(log->address);
    g_hash_table_unref(log->commands);
    g_free(log);
}

const char *lp_launch_log_address(const lp_launch_log *log)
{
    return log->address;
}

static void read_new_entries(lp_launch_log *log)
{
    struct stat file;
    if (fstat(log->fd, &file) < 0)
        return;

    g_autofree char *bytes = read_range(log->fd, log->read_bytes, file.st_size);
    for (const char *entry = bytes; entry && log->read_bytes < file.st_size;) {
        off_t size = (off_t)strlen(entry) + 1;
        if (log->read_bytes + size > file.st_size) /* it is still being written */
            return;

        char *command;
        int pid = (int)strtol(entry, &command, 10);
        g_hash_table_insert(log->commands, GINT_TO_POINTER(pid), g_strchug(g_strdup(command)));
        log->read_bytes += size;
        entry += size;
    }
}

char *lp_launch_log_take(lp_launch_log *log, pid_t pid)
{
    read_new_entries(log);

    char *command = g_hash_table_lookup(log->commands, GINT_TO_POINTER(pid));
    g_hash_table_steal(log->commands, GINT_TO_POINTER(pid));
    return command;
}

static int open_log(const char *address)
{
    g_auto(GStrv) halves = g_strsplit(address, " ", 2);
    if (g_strv_length(halves) != 2)
        return -1;

    g_autofree char *target = g_file_read_link(halves[0], NULL);
    g_autofree char *expected = g_strconcat("/memfd:", halves[1], " (deleted)", NULL);
    return g_strcmp0(target, expected) == 0 ? open(halves[0], O_RDWR | O_APPEND | O_CLOEXEC) : -1;
}

char **lp_launch_log_enter(const char *address, const char *command, unsigned *number)
{
    int fd = open_log(address);
    if (fd < 0)
        return NULL;

    /* Appending is atomic, so launches that start together still get different numbers. */
    g_autofree char *entry = g_strdup_printf("%d %s", getpid(), command);
    off_t end = append(fd, entry) ? lseek(fd, 0, SEEK_CUR) : 0;
    g_autofree char *bytes = read_range(fd, 0, end);
    close(fd);

    char **recorder = NULL;
    if (!bytes || !g_shell_parse_argv(bytes, NULL, &recorder, NULL))
        return NULL;

    *number = 0;
    for (off_t at = 0; at < end - 1; at++)
        *number += bytes[at] == '\0';
    return recorder;
}
