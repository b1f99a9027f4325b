#include "sampling/target/widening.h"

#include "sampling/base/clock.h"

#include <errno.h>
#include <hwloc/linux.h>
#include <unistd.h>

/* Spare CPUs times the ranks on the node, and times the program's threads. */
enum { FEW_CPUS = 8, MOST_PAIRS = 4096 };

/* A look comes after a fiftieth of the time so far, which bounds the share that can be missed. */
enum { LOOKS_PER_RUN = 50 };
#define SHORTEST_PAUSE_NS (5 * LP_MS)

/* Searches may take this long, and a hundredth of the time besides. */
#define FREE_SEARCH_NS (100 * LP_MS)
enum { RUN_PER_SEARCH = 100 };

struct lp_widening {
    const lp_topology *topology;
    const lp_machine *machine;
    lp_machine *others; /* the rest of a hybrid machine; else NULL */
    lp_cpuset *spare;
    GArray *roots; /* of pid_t */
    uint64_t start_ns, searched_ns;
};

/* -1 if the plan has no encodings for that kind of core. */
static int find_kind(const lp_widening *widening, int cpu)
{
    if (!widening->others)
        return 0;

    int other = lp_machine_kind_of(widening->others, cpu);
    const char *driver = lp_machine_kind(widening->others, other)->driver;
    for (unsigned kind = 0; kind < widening->machine->kinds->len; kind++)
        if (g_strcmp0(lp_machine_kind(widening->machine, kind)->driver, driver) == 0)
            return (int)kind;
    return -1;
}

static void find_spare(lp_widening *widening)
{
    const lp_machine *machine = widening->machine;
    lp_cpuset *spare = widening->spare;
    hwloc_bitmap_copy(spare, hwloc_topology_get_topology_cpuset(widening->topology->hwloc));
    for (unsigned kind = 0; kind < machine->kinds->len; kind++)
        hwloc_bitmap_andnot(spare, spare, lp_machine_kind(machine, kind)->cpus);

    if (machine->hybrid)
        widening->others = lp_machine_detect(LP_PMU_DEVICES, spare);
    for (int cpu = hwloc_bitmap_first(spare); cpu >= 0; cpu = hwloc_bitmap_next(spare, cpu))
        if (find_kind(widening, cpu) < 0)
            hwloc_bitmap_clr(spare, cpu);
}

lp_widening *lp_widening_new(const lp_topology *topology, const lp_machine *machine,
                             const lp_running *running, pid_t pid)
{
    lp_widening *widening = g_new(lp_widening, 1);
    *widening = (lp_widening){.topology = topology,
                              .machine = machine,
                              .spare = hwloc_bitmap_alloc(),
                              .roots = g_array_new(FALSE, FALSE, sizeof(pid_t)),
                              .start_ns = lp_now_ns()};
    if (running)
        g_array_append_vals(widening->roots, running->pids->data, running->pids->len);
    else
        g_array_append_val(widening->roots, pid);

    if (!lp_is_everything(running))
        find_spare(widening);
    return widening;
}

void lp_widening_free(lp_widening *widening)
{
    g_clear_pointer(&widening->others, lp_machine_free);
    hwloc_bitmap_free(widening->spare);
    g_array_unref(widening->roots);
    g_free(widening);
}

const lp_cpuset *lp_widening_spare(const lp_widening *widening)
{
    return widening->spare;
}

void lp_widening_drop(lp_widening *widening, const lp_cpuset *cpus)
{
    hwloc_bitmap_andnot(widening->spare, widening->spare, cpus);
}

lp_cpuset *lp_widening_take_if_few(lp_widening *widening, const lp_rank *rank)
{
    lp_cpuset *taken = hwloc_bitmap_alloc();
    if ((size_t)hwloc_bitmap_weight(widening->spare) * lp_ranks_on_node(rank) <= FEW_CPUS)
        hwloc_bitmap_copy(taken, widening->spare);
    lp_widening_drop(widening, taken);
    return taken;
}

unsigned lp_widening_kind_of(const lp_widening *widening, int cpu)
{
    return (unsigned)find_kind(widening, cpu);
}

uint64_t lp_widening_pause_ns(const lp_widening *widening)
{
    if (hwloc_bitmap_iszero(widening->spare))
        return G_MAXUINT64;

    uint64_t elapsed_ns = lp_now_ns() - widening->start_ns;
    return MAX(elapsed_ns / LOOKS_PER_RUN, SHORTEST_PAUSE_NS);
}

/* NULL if the thread is gone. */
static lp_cpuset *spare_cpus_of(const lp_widening *widening, pid_t tid)
{
    g_autoptr(lp_cpuset) cpus = hwloc_bitmap_alloc();
    if (hwloc_linux_get_tid_cpubind(widening->topology->hwloc, tid, cpus) < 0 && errno == ESRCH)
        return NULL;

    hwloc_bitmap_and(cpus, cpus, widening->spare);
    return g_steal_pointer(&cpus);
}

lp_thread_reach lp_widening_reach_of(const lp_widening *widening, pid_t tid)
{
    g_autoptr(lp_cpuset) cpus = spare_cpus_of(widening, tid);
    if (!cpus)
        return LP_THREAD_IS_GONE;
    return hwloc_bitmap_iszero(cpus) ? LP_THREAD_IS_WATCHED : LP_THREAD_IS_WIDE;
}

gboolean lp_widening_may_search(const lp_widening *widening)
{
    uint64_t elapsed_ns = lp_now_ns() - widening->start_ns;
    return widening->searched_ns <= FREE_SEARCH_NS + elapsed_ns / RUN_PER_SEARCH;
}

typedef struct {
    pid_t pid, parent;
} newcomer;

/* The children that a running process had before are no part of the measurement. */
static GArray *list_newcomers(void)
{
    uint64_t own_start_ticks = lp_process_stat_of(getpid()).start_ticks;
    GArray *newcomers = g_array_new(FALSE, FALSE, sizeof(newcomer));
    g_autoptr(GArray) pids = lp_list_processes();

    for (unsigned i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        lp_process_stat stat = lp_process_stat_of(pid);
        if (stat.state && stat.start_ticks >= own_start_ticks)
            g_array_append_vals(newcomers, &(newcomer){pid, stat.parent}, 1);
    }
    return newcomers;
}

static void add_process(GArray *pids, GHashTable *members, pid_t pid)
{
    if (g_hash_table_add(members, GINT_TO_POINTER(pid)))
        g_array_append_val(pids, pid);
}

static uint64_t own_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * LP_SECOND + now.tv_nsec;
}

GArray *lp_widening_search(lp_widening *widening, const GArray *known)
{
    uint64_t began_ns = own_cpu_ns();
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < widening->roots->len; i++)
        add_process(pids, members, g_array_index(widening->roots, pid_t, i));
    for (unsigned i = 0; known && i < known->len; i++)
        add_process(pids, members, g_array_index(known, lp_task_id, i).pid);

    /* Numbers wrap around, so a child may be listed before its parent. */
    g_autoptr(GArray) newcomers = list_newcomers();
    for (unsigned before = 0; before < pids->len;) {
        before = pids->len;
        for (unsigned i = 0; i < newcomers->len; i++) {
            newcomer process = g_array_index(newcomers, newcomer, i);
            if (g_hash_table_contains(members, GINT_TO_POINTER(process.parent)))
                add_process(pids, members, process.pid);
        }
    }

    GArray *threads = lp_list_threads(pids);
    widening->searched_ns += own_cpu_ns() - began_ns;
    return threads;
}

lp_cpuset *lp_widening_wanted(const lp_widening *widening, lp_task_id thread, unsigned threads)
{
    lp_cpuset *cpus = spare_cpus_of(widening, thread.tid);
    if (!cpus)
        return hwloc_bitmap_alloc();
    if ((size_t)hwloc_bitmap_weight(cpus) * threads <= MOST_PAIRS)
        return cpus;

    unsigned cpu = lp_thread_stat_of(thread.pid, thread.tid).cpu;
    if (hwloc_bitmap_isset(cpus, cpu))
        hwloc_bitmap_only(cpus, cpu);
    else
        hwloc_bitmap_zero(cpus);
    return cpus;
}

size_t lp_most_event_descriptors(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur / 2;
}
