/* perf_event_open and read, and what their failures mean. */
#pragma once

#include "counters/pmu/encoding.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/* A disabled event whose read gives its value and both times. */
struct perf_event_attr lp_perf_attr(const lp_encoding *encoding);

/* A software event in user mode: PERF_COUNT_SW_DUMMY or PERF_COUNT_SW_TASK_CLOCK. */
struct perf_event_attr lp_perf_software_attr(uint64_t config);

/* A close-on-exec descriptor, or -1 with errno set. */
int lp_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);

typedef struct {
    uint64_t value, enabled_ns, running_ns;
    uint64_t lost; /* with LP_PERF_FORMAT_LOST */
} lp_perf_count;

/* Linux 6.0; older headers lack the name. */
#define LP_PERF_FORMAT_LOST (1U << 4)

/* Zeros if the descriptor cannot be read. */
lp_perf_count lp_perf_read(int fd);

/* The cause of a failed open and its fix. `has_pmu` says whether the kernel has a PMU driver. */
GError *lp_perf_explain(int code, const struct perf_event_attr *attr, gboolean has_pmu);
