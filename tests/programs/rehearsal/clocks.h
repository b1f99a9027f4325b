/* The real software events behind the made-up ones. */
#pragma once

#include "event.h"

/* Sets `fd` and `id`. Returns 0 or an errno. */
int open_clock(event *e, pid_t pid, int group_fd, unsigned long flags);

/* From now on it counts, and samples, for this share of the time. */
void set_share(event *e, double share);

/* As read(2) on the made-up event. */
ssize_t read_event(const event *e, const event *all, void *buffer, size_t size);
