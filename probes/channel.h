/* The program's end of the memory that it shares with its recorder. */
#pragma once

#include "probes/seat.h"

/* Set once it is known that no recorder listens. */
extern atomic_bool lp_is_alone;

/* The board of the nearest ancestor that is a recorder, or NULL. Only the first call searches. */
lp_board *lp_find_board(void);

/* Calls `visit` for the descriptors of a process until it returns true. `dir` is its /proc/PID/fd.
 */
void lp_visit_descriptors(const char *dir, bool (*visit)(int dir_fd, const char *name, void *data),
                          void *data);

bool lp_links_to(int dir_fd, const char *name, const char *target);
