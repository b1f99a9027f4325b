#include "sampling/layout.h"

#include <time.h>

struct perf_event_attr lp_following(struct perf_event_attr attr)
{
    attr.inherit = attr.enable_on_exec = attr.sample_id_all = attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    attr.sample_type = LP_SAMPLE_TYPE;
    return attr;
}

lp_stamp lp_record_stamp(const struct perf_event_header *record)
{
    if (record->type != PERF_RECORD_SAMPLE)
        return ((const lp_stamp *)((const char *)record + record->size))[-1];
    const lp_sample_body *sample = (const void *)(record + 1);
    return (lp_stamp){sample->pid, sample->tid, sample->time_ns, sample->id};
}
