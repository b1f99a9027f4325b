#include "counters/pmu/perf.h"

#include "counters/pmu/machine.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

struct perf_event_attr lp_perf_attr(const lp_encoding *encoding)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = encoding->type,
        .config = encoding->config,
        .config1 = encoding->config1,
        .config2 = encoding->config2,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = 1,
        .exclude_user = !encoding->user,
        .exclude_kernel = !encoding->kernel,
        .exclude_hv = 1,
        .precise_ip = encoding->precise,
    };
}

struct perf_event_attr lp_perf_software_attr(uint64_t config)
{
    return lp_perf_attr(&(lp_encoding){.type = PERF_TYPE_SOFTWARE, .config = config, .user = TRUE});
}

int lp_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

lp_perf_count lp_perf_read(int fd)
{
    lp_perf_count count = {0};
    return read(fd, &count, sizeof count) > 0 ? count : (lp_perf_count){0};
}

static GError *explain_refusal(int code, const struct perf_event_attr *attr)
{
    int paranoid = (int)lp_read_number("/proc/sys/kernel/perf_event_paranoid", 2);
    int needed = attr->exclude_kernel ? 2 : 1;
    if (code == EACCES && paranoid > needed)
        return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_REFUSED,
                           "kernel.perf_event_paranoid is %d%s; ask an administrator to run "
                           "'sysctl kernel.perf_event_paranoid=%d'",
                           paranoid, needed == 1 ? ", which forbids counting kernel mode" : "",
                           needed);
    return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_REFUSED,
                       "perf_event_open is blocked (%s), usually by a container's seccomp filter; "
                       "start the container with '--cap-add PERFMON' or with '--security-opt "
                       "seccomp=unconfined'",
                       g_strerror(code));
}

GError *lp_perf_explain(int code, const struct perf_event_attr *attr, gboolean has_pmu)
{
    if (code == EACCES || code == EPERM || code == ENOSYS)
        return explain_refusal(code, attr);
    if (code == EMFILE)
        return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_REFUSED,
                           "too many open files; raise 'ulimit -n', or use fewer events or CPUs");
    if (!has_pmu && attr->type != PERF_TYPE_SOFTWARE)
        return g_error_new(
            LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
            "this machine has no hardware counters (most virtual machines lack them)");
    if (code == EBUSY)
        return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                           "another tool has taken the counters for itself");
    if (code == EOPNOTSUPP && attr->sample_period)
        return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                           "this machine cannot sample it; 'lastprof stat' may still count it");
    gboolean is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    if (code == ENOENT && is_generic)
        return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                           "neither lastprof nor the kernel knows such an event on this CPU");
    if (code == ENOENT)
        return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT, "this CPU has no such event");
    return g_error_new(LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT, "the kernel refuses it (%s)",
                       g_strerror(code));
}
