#include "probes/group.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool lp_event_group_open(lp_event_group *group, const lp_board *board)
{
    for (unsigned i = 0; i < board->event_count && i < LP_MAX_REGION_EVENTS; i++) {
        struct perf_event_attr attr = {.size = sizeof attr,
                                       .type = board->encodings[i].type,
                                       .config = board->encodings[i].config,
                                       .config1 = board->encodings[i].config1,
                                       .config2 = board->encodings[i].config2,
                                       .exclude_user = !board->encodings[i].user,
                                       .exclude_kernel = !board->encodings[i].kernel,
                                       .exclude_hv = 1,
                                       .read_format = PERF_FORMAT_GROUP |
                                                      PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                      PERF_FORMAT_TOTAL_TIME_RUNNING,
                                       .disabled = i == 0,
                                       .pinned = i == 0};
        group->count = i + 1;
        group->fds[i] = (int)syscall(SYS_perf_event_open, &attr, 0, -1, i ? group->fds[0] : -1,
                                     PERF_FLAG_FD_CLOEXEC);
        if (group->fds[i] < 0)
            return false;
    }
    return group->count && ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0;
}

void lp_event_group_close(const lp_event_group *group)
{
    for (unsigned i = group->count; i-- > 0;)
        close(group->fds[i]);
}

bool lp_event_group_read(const lp_event_group *group, long long *values)
{
    struct {
        uint64_t count, enabled_ns, running_ns, values[LP_MAX_REGION_EVENTS];
    } reading;
    size_t value_bytes = group->count * sizeof *reading.values;
    size_t bytes = sizeof reading - sizeof reading.values + value_bytes;
    if (read(group->fds[0], &reading, bytes) != (ssize_t)bytes)
        return false;

    /* Even a pinned group stands still while its thread is on another kind of core. */
    if (reading.running_ns < reading.enabled_ns - reading.enabled_ns / 100)
        return false;

    memcpy(values, reading.values, value_bytes);
    return true;
}
