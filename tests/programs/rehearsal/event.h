/* An open event. A real software event stands behind it, whose running time becomes its count. */
#pragma once

#include "constraints.h"

#include <linux/perf_event.h>
#include <sys/types.h>

typedef struct event {
    struct event *next; /* in the order of opening */
    struct event *leader;
    struct perf_event_attr attr; /* as it was asked for */
    int fd, cpu;
    pid_t task, opener;
    uint64_t id;
    bool is_enabled; /* or will be at the task's exec */

    /* Only for hardware events. */
    const core *core;
    uint64_t code;
    constraint constraint;
    double per_ns;
    bool gives_samples;
    double share;  /* of the time for which it has a counter */
    bool is_stuck; /* it is pinned, and found no counter */

    /* The real event's running time at the last change of `share`, and ours until then. */
    uint64_t settled_real_ns;
    double settled_ns;
} event;
