/* The options of `record` and `run`. */
#pragma once

#include "cli/launch.h"
#include "cli/record.h"

typedef struct {
    char *dir, *topology;
    gboolean force, simulate, data_addresses, off_cpu, no_agents, pprof;
    gboolean no_source;
    gboolean has_summary; /* one follows the run, and says what is missing */
    unsigned probes;      /* LP_PROBE_ bits */
    lp_unwinding unwinding;
    double stack_bytes, max_bytes, flush_ns, delay_ns, rate_hz, period;
    double repeats, rotate_ns, keep, most_overhead_percent;
} lp_record_options;

/* As lp_parse_up_to_program. */
size_t lp_parse_record_options(char **argv, const lp_record_variant *variant,
                               lp_launch_options *shared, lp_record_options *options,
                               GError **error);
