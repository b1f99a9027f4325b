#include "sampling/target/attach.h"

#include "counters/pmu/machine.h"
#include "counters/pmu/perf.h"
#include "sampling/process/mappings.h"
#include "topology/process.h"

#include "sampling/target/error.h"
#include <errno.h>
#include <sched.h>
#include <sys/time.h>
#include <unistd.h>

#define FAIL(error, ...)                                                                           \
    (g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED, __VA_ARGS__), FALSE)

enum { ATTEMPTS = 8 };

/* A process whose first thread has ended looks like a zombie too. */
gboolean lp_process_is_alive(lp_process_stat stat)
{
    return stat.state && (stat.state != 'Z' || stat.threads > 1);
}

static int compare_numbers(const void *left, const void *right)
{
    return (*(const pid_t *)left > *(const pid_t *)right) -
           (*(const pid_t *)left < *(const pid_t *)right);
}

static GArray *list_numbers(const char *folder)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_ascii_isdigit(*name))
            g_array_append_vals(numbers, &(pid_t){(pid_t)g_ascii_strtoull(name, NULL, 10)}, 1);
    g_array_sort(numbers, compare_numbers);
    return numbers;
}

GArray *lp_list_processes(void)
{
    return list_numbers("/proc");
}

GArray *lp_list_threads(const GArray *pids)
{
    GArray *tasks = g_array_new(FALSE, FALSE, sizeof(lp_task_id));
    for (unsigned i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
        g_autoptr(GArray) tids = list_numbers(folder);
        for (unsigned j = 0; j < tids->len; j++)
            g_array_append_vals(tasks, &(lp_task_id){pid, g_array_index(tids, pid_t, j)}, 1);
    }
    return tasks;
}

/* Once its first thread has ended, /proc shows a process's memory and files only under another. */
static pid_t living_thread(pid_t pid)
{
    if (lp_process_stat_of(pid).state != 'Z')
        return pid;
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GArray) tids = list_numbers(folder);
    for (unsigned i = 0; i < tids->len; i++)
        if (g_array_index(tids, pid_t, i) != pid)
            return g_array_index(tids, pid_t, i);
    return pid;
}

/* Returns errno, or 0. */
static int try_event(pid_t pid, int cpu)
{
    struct perf_event_attr attr = lp_perf_software_attr(PERF_COUNT_SW_DUMMY);
    int fd = lp_perf_open(&attr, pid, cpu, -1);
    return fd < 0 ? errno : close(fd);
}

static gboolean check_everything(GError **error)
{
    int code = try_event(-1, sched_getcpu());
    if (code != EACCES)
        return TRUE; /* the events themselves will explain anything else */
    return FAIL(error,
                "measuring every process needs the capability CAP_PERFMON (before Linux 5.8, "
                "CAP_SYS_ADMIN), or kernel.perf_event_paranoid at 0 or less, and it is %d; ask an "
                "administrator to run 'sysctl kernel.perf_event_paranoid=0'",
                (int)lp_read_number("/proc/sys/kernel/perf_event_paranoid", 2));
}

static gboolean add_process(lp_running *running, pid_t pid, GError **error)
{
    lp_process_ids ids = lp_process_ids_of(pid);
    lp_process_stat stat = lp_process_stat_of(pid);
    if (!lp_process_is_alive(stat))
        return FAIL(error, "there is no process %d; it may have ended", pid);
    if (ids.leader != pid)
        return FAIL(error, "%d is a thread of process %d; give that number", pid, ids.leader);
    if (try_event(living_thread(pid), -1) == EACCES && try_event(0, -1) == 0)
        return ids.uid == geteuid()
                   ? FAIL(error,
                          "process %d may not be inspected: it is set-user-ID or has forbidden "
                          "that; it takes CAP_PERFMON or CAP_SYS_PTRACE",
                          pid)
                   : FAIL(error,
                          "process %d belongs to another user (%u); run lastprof as that user", pid,
                          ids.uid);
    for (unsigned i = 0; i < running->pids->len; i++)
        if (g_array_index(running->pids, pid_t, i) == pid)
            return TRUE;
    g_array_append_val(running->pids, pid);
    g_array_append_val(running->starts, stat.start_ticks);
    lp_add_usage_of(pid, &running->usage);
    return TRUE;
}

static gboolean add_processes(lp_running *running, const char *list, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(list, ", \t\r\n", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        guint64 pid = 0;
        if (**word && !g_ascii_string_to_unsigned(*word, 10, 1, G_MAXINT, &pid, NULL))
            return FAIL(error, "-p takes process IDs such as 4711,4712, not '%s'", *word);
        if (pid && !add_process(running, (pid_t)pid, error))
            return FALSE;
        if (pid)
            g_string_append_printf(text, "%s%u", text->len ? "," : "process ", (unsigned)pid);
    }
    if (text->len == 0)
        return FAIL(error, "-p names no process");
    running->text = g_strdup(text->str);
    running->command =
        lp_process_strings(living_thread(g_array_index(running->pids, pid_t, 0)), "cmdline");
    return TRUE;
}

lp_running *lp_running_open(const char *list, GError **error)
{
    lp_running *running = g_new0(lp_running, 1);
    running->pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    running->starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (!(list ? add_processes(running, list, error) : check_everything(error))) {
        lp_running_close(running);
        return NULL;
    }
    running->text = running->text ? running->text : g_strdup(LP_ALL_PROCESSES);
    if (!running->command || !*running->command) {
        g_strfreev(running->command);
        running->command = g_strdupv((char *[]){list ? "process" : "system", NULL});
    }
    return running;
}

void lp_running_close(lp_running *running)
{
    g_array_unref(running->pids);
    g_array_unref(running->starts);
    g_strfreev(running->command);
    g_free(running->text);
    g_free(running);
}

lp_cpuset *lp_running_cpus(const lp_running *running, const lp_topology *topology)
{
    lp_cpuset *cpus = hwloc_bitmap_alloc();
    g_autoptr(lp_cpuset) own = hwloc_bitmap_alloc();
    for (unsigned i = 0; i < running->pids->len; i++)
        if (hwloc_get_proc_cpubind(topology->hwloc, g_array_index(running->pids, pid_t, i), own,
                                   HWLOC_CPUBIND_PROCESS) == 0)
            hwloc_bitmap_or(cpus, cpus, own);
    hwloc_bitmap_and(cpus, cpus, hwloc_topology_get_complete_cpuset(topology->hwloc));
    if (hwloc_bitmap_iszero(cpus))
        hwloc_bitmap_copy(cpus, hwloc_topology_get_topology_cpuset(topology->hwloc));
    return cpus;
}

static unsigned count_alive(const lp_running *running)
{
    unsigned alive = 0;
    for (unsigned i = 0; i < running->pids->len; i++) {
        lp_process_stat stat = lp_process_stat_of(g_array_index(running->pids, pid_t, i));
        alive += lp_process_is_alive(stat) &&
                 stat.start_ticks == g_array_index(running->starts, uint64_t, i);
    }
    return alive;
}

gboolean lp_running_has_ended(const lp_running *running)
{
    return !lp_is_everything(running) && count_alive(running) == 0;
}

gboolean lp_has_new_thread(const GArray *before, const GArray *after)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < before->len; i++)
        g_hash_table_add(known, GINT_TO_POINTER(g_array_index(before, lp_task_id, i).tid));
    for (unsigned i = 0; i < after->len; i++)
        if (!g_hash_table_contains(known, GINT_TO_POINTER(g_array_index(after, lp_task_id, i).tid)))
            return TRUE;
    return FALSE;
}

gboolean lp_running_attach(const lp_running *running,
                           gboolean (*open)(const GArray *tasks, void *data, GError **error),
                           void (*undo)(void *data), void *data, gboolean *is_whole, GError **error)
{
    for (unsigned attempt = 1;; attempt++) {
        g_autoptr(GArray) before = lp_list_threads(running->pids);
        if (lp_is_everything(running))
            g_array_append_vals(before, &(lp_task_id){-1, -1}, 1);
        if (!open(before, data, error))
            return FALSE;
        g_autoptr(GArray) after = lp_list_threads(running->pids);
        if ((*is_whole = !lp_has_new_thread(before, after)) || attempt == ATTEMPTS)
            return TRUE;
        undo(data);
    }
}

GArray *lp_running_threads(const lp_running *running)
{
    return lp_list_threads(running->pids);
}

void lp_running_describe(const lp_running *running, lp_tasks *tasks, lp_modules *modules,
                         gboolean with_data)
{
    g_autoptr(GArray) pids =
        lp_is_everything(running) ? lp_list_processes() : g_array_ref(running->pids);
    for (unsigned i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        g_auto(GStrv) name = lp_process_strings(pid, "comm");
        lp_tasks_exec(tasks, pid, name[0] ? g_strchomp(name[0]) : NULL);
        if (modules)
            lp_read_mappings(lp_tasks_thread(tasks, pid, pid), living_thread(pid), modules,
                             with_data);
    }
    g_autoptr(GArray) all = lp_list_threads(pids);
    for (unsigned i = 0; i < all->len; i++)
        lp_tasks_thread(tasks, g_array_index(all, lp_task_id, i).pid,
                        g_array_index(all, lp_task_id, i).tid);
    if (lp_is_everything(running))
        lp_tasks_exec(tasks, 0, "[idle]");
}

static void add_ticks(struct timeval *time, uint64_t ticks)
{
    uint64_t us = ticks * G_USEC_PER_SEC / sysconf(_SC_CLK_TCK);
    struct timeval more = {(time_t)(us / G_USEC_PER_SEC), (suseconds_t)(us % G_USEC_PER_SEC)};
    timeradd(time, &more, time);
}

void lp_add_usage_of(pid_t pid, struct rusage *usage)
{
    lp_process_stat stat = lp_process_stat_of(pid);
    add_ticks(&usage->ru_utime, stat.user_ticks);
    add_ticks(&usage->ru_stime, stat.system_ticks);
}

struct rusage lp_running_usage(const lp_running *running)
{
    struct rusage usage = {0};
    for (unsigned i = 0; i < running->pids->len; i++)
        lp_add_usage_of(g_array_index(running->pids, pid_t, i), &usage);
    timersub(&usage.ru_utime, &running->usage.ru_utime, &usage.ru_utime);
    timersub(&usage.ru_stime, &running->usage.ru_stime, &usage.ru_stime);
    return count_alive(running) == running->pids->len ? usage : (struct rusage){0};
}
