/* The program's end of the memory that it shares with its recorder. */
#pragma once

#include "probes/protocol.h"

#include <stdbool.h>
#include <time.h>

/* Set once it is known that no recorder listens. */
extern atomic_bool lp_is_alone;

/* The board of the nearest ancestor that is a recorder, or NULL. Only the first call searches. */
lp_board *lp_find_board(void);

/* A slot of zeros for the calling thread, or NULL. */
lp_slot *lp_take_slot(lp_board *board);

/* Never waits, and is harmless if the recorder is gone. */
void lp_wake_recorder(const lp_board *board);

/* Calls `visit` for the descriptors of a process until it returns true. `dir` is its /proc/PID/fd.
 */
void lp_visit_descriptors(const char *dir, bool (*visit)(int dir_fd, const char *name, void *data),
                          void *data);

bool lp_links_to(int dir_fd, const char *name, const char *target);

static inline uint64_t lp_probe_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}
