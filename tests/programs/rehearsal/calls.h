/* Takes over perf_event_open, and read, ioctl and close on its descriptors. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

bool is_event(int fd);

/* What the open event with that ID was asked to be; false if there is none. */
bool find_attr(uint64_t id, struct perf_event_attr *attr);
