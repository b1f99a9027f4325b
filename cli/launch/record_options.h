/* The options of `record` and `run`. */
#pragma once

#include "cli/launch/launch.h"
#include "recording/folder.h"

/* What sets the two commands apart. */
typedef struct {
    const char *purpose;
    const GOptionEntry *more_options; /* or NULL */
    /* Called once for the whole job, when it has ended; or NULL. */
    void (*then)(const lp_folder *folder, void *data);
    void *data;
    const gboolean *no_source; /* where one of `more_options` puts --no-source */
    const gboolean *roofline;  /* likewise; or NULL */
} lp_record_variant;

typedef struct {
    char *dir, *topology;
    char *simulate_into, *simulated_in; /* the scratch folder, in the two launches of --launcher */
    gboolean force, simulate, simulate_in_place, data_addresses, off_cpu, no_agents, pprof;
    gboolean no_source, roofline, follow;
    char *followed;       /* in a rank of a followed script */
    gboolean has_summary; /* one follows the run, and says what is missing */
    unsigned probes;      /* LP_PROBE_ bits */
    lp_unwinding unwinding;
    double stack_bytes, max_bytes, flush_ns, delay_ns, rate_hz, period;
    double repeats, rotate_ns, keep, most_overhead_percent;
} lp_record_options;

void lp_record_options_clear(lp_record_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_record_options, lp_record_options_clear)

/* As lp_parse_up_to_program. */
size_t lp_parse_record_options(char **argv, const lp_record_variant *variant,
                               lp_launch_options *shared, lp_record_options *options,
                               GError **error);
