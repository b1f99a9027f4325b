/* The board's events as one group of perf events of the calling thread. It is for what PAPI cannot
 * name, and for a CPU that is newer than its libpfm4, where PAPI counts nothing at all. */
#pragma once

#include "probes/protocol.h"

#include <stdbool.h>

typedef struct {
    unsigned count;
    bool takes_turns;
    int fds[LP_MAX_REGION_EVENTS];
} lp_event_group;

/* It must be closed even if this fails. */
bool lp_event_group_open(lp_event_group *group, const lp_board *board);
void lp_event_group_close(const lp_event_group *group);

/* Fails once the group has lost its counters to others, or has not run all the time. */
bool lp_event_group_read(const lp_event_group *group, long long *values);
