#include "probes/group.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct perf_event_attr attr_of(const lp_board *board, unsigned index)
{
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = board->encodings[index].type,
                                    .config = board->encodings[index].config,
                                    .config1 = board->encodings[index].config1,
                                    .config2 = board->encodings[index].config2,
                                    .exclude_user = !board->encodings[index].user,
                                    .exclude_kernel = !board->encodings[index].kernel,
                                    .exclude_hv = 1,
                                    .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                   PERF_FORMAT_TOTAL_TIME_RUNNING};
}

bool lp_event_group_open(lp_event_group *group, const lp_board *board)
{
    unsigned count = board->event_count <= LP_MAX_REGION_EVENTS ? board->event_count : 0;
    group->takes_turns = board->papi_version == LP_OWN_TURNS;
    if (group->takes_turns && count)
        count = (count - 1) / 2;

    for (unsigned i = 0; i < count; i++) {
        struct perf_event_attr attr = attr_of(board, i);
        int leader = -1;
        if (!group->takes_turns) {
            attr.read_format |= PERF_FORMAT_GROUP;
            attr.disabled = attr.pinned = i == 0;
            leader = i ? group->fds[0] : -1;
        }

        group->count = i + 1;
        group->fds[i] =
            (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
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

static bool read_each(const lp_event_group *group, long long *values)
{
    long long *running_ns = values + group->count, *thread_ns = running_ns + group->count;

    for (unsigned i = 0; i < group->count; i++) {
        struct {
            long long value, enabled_ns, running_ns;
        } reading;
        if (read(group->fds[i], &reading, sizeof reading) != sizeof reading)
            return false;

        values[i] = reading.value;
        running_ns[i] = reading.running_ns;
        *thread_ns = reading.enabled_ns;
    }
    return true;
}

bool lp_event_group_read(const lp_event_group *group, long long *values)
{
    if (group->takes_turns)
        return read_each(group, values);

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
