#include "sampling/record/timer_tasks.h"

#include "sampling/base/clock.h"
#include "sampling/target/attach.h"

#include <time.h>
#include <unistd.h>

typedef struct {
    pid_t pid;
    GHashTable *tids;     /* the set of its living threads */
    gboolean is_known;    /* to the decoder */
    uint64_t ended_by_ns; /* when it was first found gone; or 0 */
    uint64_t cpu_ns, library_kib;
} process;

struct lp_timer_tasks {
    GPtrArray *processes; /* parents before their children */
    GHashTable *by_pid;
    gboolean follows_libraries;
    uint64_t ended_cpu_ns, cpu_ns;
};

static void free_process(void *data)
{
    process *p = data;
    g_hash_table_unref(p->tids);
    g_free(p);
}

static process *process_of(lp_timer_tasks *tasks, pid_t pid)
{
    process *p = g_hash_table_lookup(tasks->by_pid, GINT_TO_POINTER(pid));
    if (p)
        return p;

    p = g_new(process, 1);
    *p = (process){.pid = pid, .tids = g_hash_table_new(NULL, NULL)};
    g_ptr_array_add(tasks->processes, p);
    g_hash_table_insert(tasks->by_pid, GINT_TO_POINTER(pid), p);
    return p;
}

lp_timer_tasks *lp_timer_tasks_new(pid_t first_pid, gboolean follows_libraries)
{
    lp_timer_tasks *tasks = g_new(lp_timer_tasks, 1);
    *tasks = (lp_timer_tasks){.processes = g_ptr_array_new_with_free_func(free_process),
                              .by_pid = g_hash_table_new(NULL, NULL),
                              .follows_libraries = follows_libraries};
    process_of(tasks, first_pid);
    return tasks;
}

void lp_timer_tasks_free(lp_timer_tasks *tasks)
{
    g_ptr_array_unref(tasks->processes);
    g_hash_table_unref(tasks->by_pid);
    g_free(tasks);
}

/* PERF_RECORD_FORK or PERF_RECORD_EXIT. */
static void tell_task(lp_decoder *decoder, uint32_t type, lp_stamp stamp, uint32_t parent_pid)
{
    struct {
        struct perf_event_header header;
        uint32_t pid, parent_pid, tid, parent_tid;
        lp_stamp stamp;
    } record = {{type, 0, sizeof record}, stamp.pid, parent_pid, stamp.tid, parent_pid, stamp};
    lp_decoder_take(decoder, &record.header, &(lp_origin){.event = -1});
}

static void tell_exec(lp_decoder *decoder, lp_stamp stamp, const lp_timer_message *message)
{
    struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        char name[LP_TIMER_NAME_BYTES];
        lp_stamp stamp;
    } record = {{PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, sizeof record},
                stamp.pid,
                stamp.pid,
                "",
                stamp};
    memcpy(record.name, message->data, MIN(message->data_bytes, sizeof record.name - 1));
    lp_decoder_take(decoder, &record.header, &(lp_origin){.event = -1});
}

static void end_threads(process *p, uint64_t time_ns, pid_t spared_tid, lp_decoder *decoder)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, p->tids);
    for (void *key; g_hash_table_iter_next(&all, &key, NULL);) {
        pid_t tid = GPOINTER_TO_INT(key);
        if (tid == spared_tid)
            continue;
        tell_task(decoder, PERF_RECORD_EXIT, (lp_stamp){p->pid, tid, time_ns, 0}, 0);
        g_hash_table_iter_remove(&all);
    }
}

void lp_timer_tasks_take(lp_timer_tasks *tasks, const lp_timer_message *message,
                         lp_decoder *decoder)
{
    process *p = process_of(tasks, (pid_t)message->pid);
    lp_stamp stamp = {message->pid, message->tid, message->time_ns, 0};
    void *tid = GUINT_TO_POINTER(message->tid);

    /* A child of vfork or posix_spawn first speaks after its exec. */
    if (message->kind == LP_TIMER_FORK || (message->kind == LP_TIMER_EXEC && !p->is_known))
        tell_task(decoder, PERF_RECORD_FORK, stamp, message->parent_pid);
    p->is_known = TRUE;
    g_hash_table_add(p->tids, tid);

    if (message->kind == LP_TIMER_EXEC) {
        end_threads(p, stamp.time_ns, p->pid, decoder);
        tell_exec(decoder, stamp, message);
        p->library_kib = 0;
    } else if (message->kind == LP_TIMER_EXIT) {
        tell_task(decoder, PERF_RECORD_EXIT, stamp, 0);
        g_hash_table_remove(p->tids, tid);
    }
}

static void read_clock(process *p)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(p->pid, &clock) == 0 && clock_gettime(clock, &time) == 0)
        p->cpu_ns = MAX(p->cpu_ns, time.tv_sec * LP_SECOND + time.tv_nsec);
}

/* Two lower bounds: the processes' exact clocks lack what came after our last look at them, and
 * their ticks, which include the children that they have waited for, are rounded down. */
uint64_t lp_timer_tasks_cpu_ns(lp_timer_tasks *tasks)
{
    uint64_t by_clocks_ns = tasks->ended_cpu_ns, ticks = 0;
    for (unsigned i = 0; i < tasks->processes->len; i++) {
        process *p = tasks->processes->pdata[i];
        lp_process_stat stat = lp_process_stat_of(p->pid);
        read_clock(p);
        by_clocks_ns += p->cpu_ns;
        ticks += stat.user_ticks + stat.system_ticks;
    }

    uint64_t by_ticks_ns = ticks * (LP_SECOND / sysconf(_SC_CLK_TCK));
    tasks->cpu_ns = MAX(tasks->cpu_ns, MAX(by_clocks_ns, by_ticks_ns));
    return tasks->cpu_ns;
}

static uint64_t library_kib(pid_t pid)
{
    g_auto(GStrv) status = lp_process_strings(pid, "status");
    const char *line = status[0] ? strstr(status[0], "\nVmLib:") : NULL;
    return line ? g_ascii_strtoull(line + strlen("\nVmLib:"), NULL, 10) : 0;
}

/* The library lists the mappings only when a sample falls outside those that it knows. */
static void follow_libraries(process *p, uint64_t now_ns, lp_decoder *decoder)
{
    uint64_t kib = library_kib(p->pid);
    if (kib == p->library_kib || !g_hash_table_contains(p->tids, GINT_TO_POINTER(p->pid)))
        return;

    p->library_kib = kib;
    g_auto(GStrv) maps = lp_process_strings(p->pid, "maps");
    if (maps[0])
        lp_decoder_take_maps(decoder, (lp_stamp){p->pid, p->pid, now_ns, 0}, maps[0]);
}

void lp_timer_tasks_settle(lp_timer_tasks *tasks, uint64_t now_ns, lp_decoder *decoder)
{
    for (unsigned i = 0; i < tasks->processes->len;) {
        process *p = tasks->processes->pdata[i];
        read_clock(p);
        if (!p->ended_by_ns && !lp_process_is_alive(lp_process_stat_of(p->pid)))
            p->ended_by_ns = lp_now_ns();

        if (!p->ended_by_ns && tasks->follows_libraries)
            follow_libraries(p, now_ns, decoder);

        /* Until then, its last messages may still be in the queue. */
        if (!p->ended_by_ns || p->ended_by_ns > now_ns) {
            i++;
            continue;
        }
        end_threads(p, p->ended_by_ns, 0, decoder);
        tasks->ended_cpu_ns += p->cpu_ns;
        g_hash_table_remove(tasks->by_pid, GINT_TO_POINTER(p->pid));
        g_ptr_array_remove_index(tasks->processes, i);
    }
}
