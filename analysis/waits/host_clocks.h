/* Puts the monotonic clocks of a job's hosts on one scale. Their real-time clocks give a first
 * guess, which the ranks' collectives and messages then correct, stretch by stretch. */
#pragma once

#include "recording/part.h"

typedef struct lp_host_clocks lp_host_clocks;

lp_host_clocks *lp_host_clocks_new(const GPtrArray *parts);
void lp_host_clocks_free(lp_host_clocks *clocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_host_clocks, lp_host_clocks_free)

/* Hosts count from 0, and are no more than the parts. */
unsigned lp_host_of_part(const lp_host_clocks *clocks, unsigned part);

/* One host's ranks in a collective that nobody leaves before all have come. */
typedef struct {
    unsigned host;
    double last_entry_ns, first_exit_ns;
} lp_attendance;

void lp_host_clocks_add_meeting(lp_host_clocks *clocks, lp_attendance a, lp_attendance b);

typedef struct {
    unsigned from, to; /* hosts */
    double sent_ns;
    double entry_ns, exit_ns; /* of the call that received it */
} lp_delivery;

void lp_host_clocks_add_delivery(lp_host_clocks *clocks, lp_delivery delivery);

/* Once, after all has been added. */
void lp_host_clocks_settle(lp_host_clocks *clocks);

/* A host's time on the common scale. */
double lp_common_time_ns(const lp_host_clocks *clocks, unsigned host, double time_ns);
