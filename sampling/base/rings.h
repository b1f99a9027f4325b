/* Several kernel buffers, read as one stream in the order of time. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdint.h>

/* Half of what the kernel lets a user lock per CPU, so that a second job finds room too. */
#define LP_RING_BYTES_PER_CPU (256u << 10)

typedef struct lp_rings lp_rings;

/* The most bytes for each of so many rings that leave the other ranks their share of the memory
 * that a user may lock. */
size_t lp_ring_budget(unsigned rings, unsigned ranks_on_node);

/* Maps a ring for each perf descriptor: smaller ones if the locked-memory limit requires it. */
lp_rings *lp_rings_open(const int *fds, unsigned count, size_t bytes_each, GError **error);
void lp_rings_close(lp_rings *rings);

/* Maps one more, between two drains, as large as it can within these bounds. */
gboolean lp_rings_add(lp_rings *rings, int fd, size_t least_bytes, size_t most_bytes);

/* The bytes that each of the first ones has got. */
size_t lp_rings_size(const lp_rings *rings);

/* Appends a struct pollfd per ring, readable when the ring is filling up. */
void lp_rings_add_fds(const lp_rings *rings, GArray *fds);

/* Starts on the records up to a moment that has passed. All of them must be taken. */
void lp_rings_drain(lp_rings *rings, uint64_t until_ns);

/* The next of those and the index of its ring, or NULL. Valid until the next call. */
const struct perf_event_header *lp_rings_next(lp_rings *rings, unsigned *ring);
