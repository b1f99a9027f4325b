/* One CPU's kernel sample buffer. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>

typedef struct lp_ring lp_ring;

/* Maps a power of two of data pages. NULL, with errno set, if it cannot. */
lp_ring *lp_ring_open(int perf_fd, size_t pages);
void lp_ring_close(lp_ring *ring);

/* The oldest record, or NULL when drained. Valid until the next call. */
const struct perf_event_header *lp_ring_peek(lp_ring *ring);

/* Gives that record's room back to the kernel. */
void lp_ring_pop(lp_ring *ring, const struct perf_event_header *record);
