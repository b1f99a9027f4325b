/* Which of a rank's messages and collectives have their times kept, as `passage` records.
 *
 * Ranks agree on that without talking. An instance has a ticket, which all its ranks work out
 * alike, and the ticket draws a lot between 0 and 1. A rank keeps the instance if the time since
 * the one before on its channel exceeds that share of a period. Nobody can have waited for longer
 * than that time, so a wait of a whole period is always kept by both sides. The period grows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A rank's part in an instance. */
typedef enum {
    LP_SENDS = 1,
    LP_RECEIVES,
    LP_RECEIVES_TOO, /* in the same call as the receive before, with which it is kept or dropped */
    LP_PROBES,

    LP_MEETS_ALL, /* of a collective that nobody leaves before all have come */
    LP_SPREADS,   /* the root, for which the others wait */
    LP_AWAITS_ROOT,
    LP_COLLECTS, /* the root, which waits for the others */
    LP_CONTRIBUTES,
    LP_PASSAGE_ROLES
} lp_passage_role;

static inline bool lp_is_collective(uint64_t role)
{
    return role >= LP_MEETS_ALL;
}

/* Multiples of the golden ratio spread evenly over any run of tickets, and over every n-th. */
static inline bool lp_passage_is_kept(uint64_t ticket, uint64_t span_ns, uint64_t period_ns)
{
    __extension__ typedef unsigned __int128 wide;
    uint64_t lot = ticket * UINT64_C(0x9e3779b97f4a7c15);

    return span_ns >= (uint64_t)((wide)lot * period_ns >> 64);
}
