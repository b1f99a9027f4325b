/* Where a thread sleeps, found without stopping or waking it. */
#pragma once

#include "symbols/unwind/unwind.h"

#include <sys/types.h>

/* Fills in the stack pointer, the program counter and a copy of the stack, which goes to `buffer`.
 * FALSE if the thread runs, or may not be inspected. */
gboolean lp_read_sleeper(pid_t pid, pid_t tid, uint8_t *buffer, size_t size_bytes,
                         lp_frame_state *state);

/* Whether the thread is in epoll_wait, as an idle event loop is. */
gboolean lp_sleeps_in_epoll(pid_t pid, pid_t tid);
