#include "topology/process.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

char **lp_process_strings(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_file_get_contents(path, &bytes, &size, NULL);
    GPtrArray *strings = g_ptr_array_new();
    for (gsize at = 0; at < size; at += strlen(bytes + at) + 1)
        g_ptr_array_add(strings, g_strdup(bytes + at));
    g_ptr_array_add(strings, NULL);
    return (char **)g_ptr_array_free(strings, FALSE);
}

static lp_process_stat read_stat(pid_t pid, const char *name)
{
    /* Counted from the one after the name, which may itself hold spaces and parentheses. */
    enum {
        STATE,
        PARENT,
        USER = 11,
        SYSTEM,
        CHILD_USER,
        CHILD_SYSTEM,
        THREADS = 17,
        START = 19,
        CPU = 36
    };
    g_auto(GStrv) text = lp_process_strings(pid, name);
    const char *name_end = text[0] ? strrchr(text[0], ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + strlen(") ") : "", " ", -1);
    if (g_strv_length(fields) <= CPU)
        return (lp_process_stat){0};
    uint64_t numbers[CPU + 1];
    for (unsigned i = 0; i <= CPU; i++)
        numbers[i] = g_ascii_strtoull(fields[i], NULL, 10);
    return (lp_process_stat){.state = *fields[STATE],
                             .parent = (pid_t)numbers[PARENT],
                             .threads = (unsigned)numbers[THREADS],
                             .cpu = (unsigned)numbers[CPU],
                             .user_ticks = numbers[USER] + numbers[CHILD_USER],
                             .system_ticks = numbers[SYSTEM] + numbers[CHILD_SYSTEM],
                             .start_ticks = numbers[START]};
}

lp_process_stat lp_process_stat_of(pid_t pid)
{
    return read_stat(pid, "stat");
}

lp_process_stat lp_thread_stat_of(pid_t pid, pid_t tid)
{
    g_autofree char *name = g_strdup_printf("task/%d/stat", tid);
    return read_stat(pid, name);
}

time_t lp_process_start_s(pid_t pid)
{
    lp_process_stat stat = lp_process_stat_of(pid);
    struct timespec up;
    clock_gettime(CLOCK_BOOTTIME, &up);
    time_t age_s = up.tv_sec + 1 - (time_t)stat.start_ticks / sysconf(_SC_CLK_TCK);
    return time(NULL) - (stat.state ? age_s : 0);
}

/* The last number of a line of `status`, which for NSpid is that of the innermost namespace. */
static uint64_t last_number(const char *status, const char *name, uint64_t otherwise)
{
    const char *line = status ? strstr(status, name) : NULL;
    const char *tab = line ? memrchr(line, '\t', 1 + strcspn(line + 1, "\n")) : NULL;
    return tab ? g_ascii_strtoull(tab, NULL, 10) : otherwise;
}

lp_process_ids lp_process_ids_of(pid_t pid)
{
    g_auto(GStrv) status = lp_process_strings(pid, "status");
    return (lp_process_ids){.uid = last_number(status[0], "\nUid:", geteuid()),
                            .leader = (pid_t)last_number(status[0], "\nTgid:", pid),
                            .own_pid = (pid_t)last_number(status[0], "\nNSpid:", pid)};
}

char *lp_process_binding(pid_t pid)
{
    static const char field[] = "\nCpus_allowed_list:\t";
    g_auto(GStrv) status = lp_process_strings(pid, "status");
    const char *at = status[0] ? strstr(status[0], field) : NULL;
    return at ? g_strndup(at + strlen(field), strcspn(at + strlen(field), "\n")) : NULL;
}

uint64_t lp_process_peak_kib(pid_t pid)
{
    g_auto(GStrv) status = lp_process_strings(pid, "status");
    return last_number(status[0], "\nVmHWM:", 0);
}

lp_schedule_times lp_schedule_times_of(pid_t pid, pid_t tid)
{
    enum { MOST_DIGITS = 20 };
    char path[sizeof "/proc//task//schedstat" + 2 * MOST_DIGITS];
    g_snprintf(path, sizeof path, "/proc/%d/task/%d/schedstat", pid, tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (lp_schedule_times){0};

    char text[3 * (MOST_DIGITS + 1) + 1];
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[MAX(length, 0)] = '\0';

    char *rest = NULL;
    uint64_t running_ns = g_ascii_strtoull(text, &rest, 10);
    uint64_t queued_ns = g_ascii_strtoull(rest, &rest, 10);
    return (lp_schedule_times){running_ns, queued_ns, g_ascii_strtoull(rest, NULL, 10)};
}

char *lp_command_text(char *const *command)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./=:,+@%";
    GString *text = g_string_new(NULL);
    for (char *const *word = command; *word; word++) {
        g_autofree char *quoted = g_shell_quote(*word);
        gboolean is_plain = **word && (*word)[strspn(*word, plain)] == '\0';
        g_string_append_printf(text, "%s%s", word == command ? "" : " ", is_plain ? *word : quoted);
    }
    return g_string_free(text, FALSE);
}
