#include "clocks.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FORMAT_LOST = 1 << 4 }; /* older headers lack the name */
#define NEVER_NS (UINT64_C(1) << 60)

typedef struct {
    uint64_t value, enabled_ns, running_ns, lost;
} reading;

static uint64_t period_ns(const event *e)
{
    if (e->share == 0)
        return NEVER_NS;

    double ns = (double)e->attr.sample_period / (e->per_ns * e->share);
    return ns < (double)NEVER_NS ? (uint64_t)ns + 1 : NEVER_NS;
}

int open_clock(event *e, pid_t pid, int group_fd, unsigned long flags)
{
    struct perf_event_attr attr = e->attr;
    int cpu = e->cpu;

    attr.read_format &= FORMAT_LOST;
    attr.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    /* Those records would hold the real counts. Many kernels write none either. */
    attr.inherit_stat = 0;

    if (e->core) {
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = e->gives_samples ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY;
        attr.config1 = attr.config2 = 0;
        attr.precise_ip = 0;
        if (e->gives_samples && !attr.freq)
            attr.sample_period = period_ns(e);

        /* x86_pmu_filter: on a hybrid CPU it runs only on its own kind of core. */
        if (cpu < 0 && (e->leader == e || e->leader->core))
            cpu = e->core->cpu;
    }

    e->fd = (int)HIDDEN(syscall)(SYS_perf_event_open, &attr, pid, cpu, group_fd, flags);
    if (e->fd < 0)
        return errno;
    HIDDEN(ioctl)(e->fd, PERF_EVENT_IOC_ID, &e->id);
    return 0;
}

static reading read_real(const event *e)
{
    reading real = {0};
    HIDDEN(read)(e->fd, &real, sizeof real);
    return real;
}

static double running_ns(const event *e, uint64_t real_ns)
{
    return e->settled_ns + e->share * (double)(real_ns - e->settled_real_ns);
}

void set_share(event *e, double share)
{
    if (share == e->share)
        return;

    uint64_t real_ns = read_real(e).running_ns;
    e->settled_ns = running_ns(e, real_ns);
    e->settled_real_ns = real_ns;
    e->share = share;

    if (e->gives_samples && !e->attr.freq)
        HIDDEN(ioctl)(e->fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){period_ns(e)});
}

static reading read_made_up(const event *e)
{
    reading result = read_real(e);
    if (e->core) {
        result.running_ns = (uint64_t)running_ns(e, result.running_ns);
        result.value = (uint64_t)((double)result.running_ns * e->per_ns);
    }
    return result;
}

static uint64_t *put_times(uint64_t *at, uint64_t format, reading reading)
{
    if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        *at++ = reading.enabled_ns;
    if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        *at++ = reading.running_ns;
    return at;
}

static uint64_t *put_id_and_lost(uint64_t *at, uint64_t format, const event *e, reading reading)
{
    if (format & PERF_FORMAT_ID)
        *at++ = e->id;
    if (format & FORMAT_LOST)
        *at++ = reading.lost;
    return at;
}

/* perf_read_one */
static uint64_t *put_one(uint64_t *at, const event *e)
{
    reading own = read_made_up(e);

    *at++ = own.value;
    at = put_times(at, e->attr.read_format, own);
    return put_id_and_lost(at, e->attr.read_format, e, own);
}

/* perf_read_group. The members share the leader's time, as they do on a PMU. */
static uint64_t *put_group(uint64_t *words, const uint64_t *limit, const event *e, const event *all)
{
    uint64_t format = e->attr.read_format;
    reading leaders = read_made_up(e->leader);
    uint64_t *at = put_times(words + 1, format, leaders);

    words[0] = 0;
    for (const event *member = all; member && at + 3 <= limit; member = member->next) {
        if (member->leader != e->leader)
            continue;

        reading own = read_made_up(member);
        if (member->core && member->is_enabled && e->leader->core)
            own.value = (uint64_t)((double)leaders.running_ns * member->per_ns);

        words[0]++;
        *at++ = own.value;
        at = put_id_and_lost(at, format, member, own);
    }
    return at;
}

/* __perf_read */
ssize_t read_event(const event *e, const event *all, void *buffer, size_t size)
{
    if (e->is_stuck)
        return 0;

    uint64_t words[256];
    uint64_t *end = e->attr.read_format & PERF_FORMAT_GROUP
                        ? put_group(words, words + LENGTH(words), e, all)
                        : put_one(words, e);

    size_t bytes = (end - words) * sizeof *words;
    if (bytes > size) {
        errno = ENOSPC;
        return -1;
    }
    memcpy(buffer, words, bytes);
    return (ssize_t)bytes;
}
