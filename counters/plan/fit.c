#include "counters/plan/fit.h"

#include "counters/pmu/perf.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

static gboolean runs(const GPtrArray *events, unsigned kind)
{
    g_autofree int *fds = g_new(int, events->len);
    unsigned opened = 0;
    for (; opened < events->len; opened++) {
        struct perf_event_attr attr = lp_perf_attr(lp_event_encoding(events->pdata[opened], kind));
        attr.disabled = opened == 0;
        if ((fds[opened] = lp_perf_open(&attr, 0, -1, opened ? fds[0] : -1)) < 0)
            break;
    }
    gboolean ran = opened && opened == events->len &&
                   ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0 &&
                   lp_perf_read(fds[0]).running_ns > 0;
    while (opened)
        close(fds[--opened]);
    return ran;
}

/* A kind's counters run only while this thread is on one of its CPUs. */
static void move_to(const lp_cpuset *cpus)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int cpu = hwloc_bitmap_first(cpus); cpu >= 0; cpu = hwloc_bitmap_next(cpus, cpu))
        CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
}

gboolean lp_fit_on_counters(const lp_plan *plan, const GPtrArray *events)
{
    cpu_set_t home;
    gboolean travels = plan->machine->hybrid && sched_getaffinity(0, sizeof home, &home) == 0;
    gboolean fits = TRUE;
    for (unsigned kind = 0; fits && kind < plan->machine->kinds->len; kind++) {
        if (travels)
            move_to(lp_machine_kind(plan->machine, kind)->cpus);
        fits = runs(events, kind);
    }
    if (travels) /* the program inherits it */
        sched_setaffinity(0, sizeof home, &home);
    return fits;
}
