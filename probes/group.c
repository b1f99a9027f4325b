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
                                       .read_format = PERF_FORMAT_GROUP,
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
    uint64_t reading[1 + LP_MAX_REGION_EVENTS];
    size_t bytes = (1 + group->count) * sizeof *reading;
    if (read(group->fds[0], reading, bytes) != (ssize_t)bytes)
        return false;
    memcpy(values, reading + 1, bytes - sizeof *reading);
    return true;
}
