/* A plan's events, opened on each CPU for a process and all that it starts. */
#pragma once

#include "sampling/decoder.h"
#include "sampling/describe.h"

#include <poll.h>

typedef struct lp_sampler lp_sampler;

/* They start when the process calls exec. The plan must outlive the sampler. */
lp_sampler *lp_sampler_open(const lp_setup *setup, pid_t pid, GError **error);
void lp_sampler_close(lp_sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_sampler, lp_sampler_close)

/* Appends a struct pollfd per ring, readable when the ring is filling up. */
void lp_sampler_add_fds(const lp_sampler *sampler, GArray *fds);

/* Decodes, in the order of their times, the records up to a moment that has passed. */
void lp_sampler_drain(lp_sampler *sampler, uint64_t until_ns, lp_decoder *decoder);

/* Appends an lp_count_record per event and core kind, always in the same order. */
lp_progress_record lp_sampler_read(const lp_sampler *sampler, GArray *counts);
