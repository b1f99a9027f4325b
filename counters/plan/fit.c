#include "counters/plan/fit.h"

#include "counters/pmu/perf.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct {
    const lp_plan *plan;
    const GPtrArray *events;
} group;

struct perf_event_attr lp_trial_attr(const lp_plan *plan, const lp_encoding *encoding)
{
    struct perf_event_attr attr = lp_perf_attr(encoding);

    /* The kernel allows precision only to an event that samples. */
    attr.sample_period = plan->sampling ? G_MAXINT32 : 0;
    return attr;
}

static gboolean runs(unsigned kind, const void *data)
{
    const lp_plan *plan = ((const group *)data)->plan;
    const GPtrArray *events = ((const group *)data)->events;
    g_autofree int *fds = g_new(int, events->len);
    unsigned opened = 0;
    for (; opened < events->len; opened++) {
        struct perf_event_attr attr =
            lp_trial_attr(plan, lp_event_encoding(events->pdata[opened], kind));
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

static void move_to(const lp_cpuset *cpus)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int cpu = hwloc_bitmap_first(cpus); cpu >= 0; cpu = hwloc_bitmap_next(cpus, cpu))
        CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
}

gboolean lp_try_on_kind(const lp_machine *machine, unsigned kind, lp_kind_trial *trial,
                        const void *data)
{
    cpu_set_t home;
    gboolean travels = machine->hybrid && sched_getaffinity(0, sizeof home, &home) == 0;
    if (travels)
        move_to(lp_machine_kind(machine, kind)->cpus);

    gboolean result = trial(kind, data);
    if (travels) /* the program inherits it */
        sched_setaffinity(0, sizeof home, &home);
    return result;
}

gboolean lp_fit_on_counters(const lp_plan *plan, const GPtrArray *events)
{
    for (unsigned kind = 0; kind < plan->machine->kinds->len; kind++)
        if (!lp_try_on_kind(plan->machine, kind, runs, &(group){plan, events}))
            return FALSE;
    return TRUE;
}
