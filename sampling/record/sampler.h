/* What a recorder takes its samples from: sampling/record/perf_sampler.h, or else
 * sampling/record/timers.h. */
#pragma once

#include "sampling/record/decoder.h"
#include "sampling/target/describe.h"

#include <poll.h>

/* A new period does not reach the threads that have inherited an event, but enabling does. So the
 * events can be opened in several gears, each with a period so many times that of the one before.
 */
enum { LP_GEARS = 5, LP_GEAR_RATIO = 4 };

typedef struct lp_sampler lp_sampler;

typedef struct {
    /* Decodes, in the order of their times, the records up to a moment that has passed. */
    void (*drain)(lp_sampler *sampler, uint64_t until_ns, lp_decoder *decoder);

    /* A gear that was not opened stops all sampling. */
    void (*shift)(lp_sampler *sampler, unsigned gear);

    /* Appends an lp_count_record per event and core kind, always in the same order. */
    lp_progress_record (*read)(const lp_sampler *sampler, GArray *counts);

    /* The rest may be NULL. */

    /* Follows the program to further CPUs. Call it before the moment of the next drain. */
    void (*look)(lp_sampler *sampler, const lp_tasks *tasks);

    /* Appends a struct pollfd per buffer, readable when the buffer is filling up. A look may add
     * buffers. */
    void (*add_fds)(const lp_sampler *sampler, GArray *fds);

    /* After the last drain, when the program has ended. */
    void (*end)(lp_sampler *sampler, const struct rusage *usage, lp_decoder *decoder);

    void (*close)(lp_sampler *sampler);
} lp_sampler_methods;

/* The first member of each kind of sampler. */
struct lp_sampler {
    const lp_sampler_methods *methods;
    gboolean is_whole;         /* else a running program may have a thread that is not followed */
    uint64_t longest_pause_ns; /* between drains; 0 for any */
};
