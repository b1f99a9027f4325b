#include "sampling/count/exit_counts.h"

#include "counters/pmu/perf.h"
#include "sampling/base/ring.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

static gboolean child_reports(lp_ring *ring)
{
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        _exit(0);
    return pid > 0 && waitpid(pid, NULL, 0) == pid && lp_ring_peek(ring);
}

gboolean lp_kernel_reports_ended_threads(void)
{
    struct perf_event_attr attr = lp_perf_software_attr(PERF_COUNT_SW_DUMMY);
    /* With an event that is not inherited, the kernel cannot hand our own ones to the child. */
    int anchor = lp_perf_open(&attr, 0, -1, -1);
    attr.inherit = attr.inherit_stat = 1;
    attr.disabled = 0;
    int fd = lp_perf_open(&attr, 0, sched_getcpu(), -1);
    lp_ring *ring = fd >= 0 ? lp_ring_open(fd, 1) : NULL;
    gboolean reports = ring && child_reports(ring);
    g_clear_pointer(&ring, lp_ring_close);
    close(fd);
    close(anchor);
    return reports;
}
