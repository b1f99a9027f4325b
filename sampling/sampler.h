/* A plan's events, opened on each CPU for a process and all that it starts, or for what runs. */
#pragma once

#include "sampling/decoder.h"
#include "sampling/describe.h"

#include <poll.h>

/* A new period does not reach the threads that have inherited an event, but enabling does. So the
 * events can be opened in several gears, each with a period so many times that of the one before.
 */
enum { LP_GEARS = 5, LP_GEAR_RATIO = 4 };

typedef struct lp_sampler lp_sampler;

/* They start in the first gear when the process calls exec, or at once for the setup's `running`.
 * The setup must outlive the sampler. */
lp_sampler *lp_sampler_open(const lp_setup *setup, pid_t pid, unsigned gears, GError **error);
void lp_sampler_close(lp_sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_sampler, lp_sampler_close)

/* FALSE if a running program may have started a thread that the events do not follow. */
gboolean lp_sampler_is_whole(const lp_sampler *sampler);

/* A gear that was not opened stops all sampling. */
void lp_sampler_shift(lp_sampler *sampler, unsigned gear);

/* Appends a struct pollfd per ring, readable when the ring is filling up. */
void lp_sampler_add_fds(const lp_sampler *sampler, GArray *fds);

/* Decodes, in the order of their times, the records up to a moment that has passed. */
void lp_sampler_drain(lp_sampler *sampler, uint64_t until_ns, lp_decoder *decoder);

/* Appends an lp_count_record per event and core kind, always in the same order. */
lp_progress_record lp_sampler_read(const lp_sampler *sampler, GArray *counts);
