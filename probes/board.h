/* Maps a recorder's board, and its slots. Nothing here allocates, waits, or calls a
 * function that the preload library replaces. */
#pragma once

#include "probes/protocol.h"

#include <stdbool.h>
#include <time.h>

/* `path` is /proc/PID/fd/N, and must last. Unless it is 0, `start_ns` must be the board's.
 * NULL if there is no board, or it is another user's or another version's. */
lp_board *lp_map_board(const char *path, uint64_t start_ns);

/* The memory that goes with a seat; or NULL. A board whose only slot is common to all has seat 0.
 */
void *lp_map_slot(const lp_board *board, uint32_t seat);

/* Never waits, and is harmless if the recorder is gone. */
void lp_wake_recorder(const lp_board *board);

static inline uint64_t lp_probe_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}
