/* What the verdicts need to know of the machine and the run. */
#pragma once

#include "analysis/model/profile.h"
#include "topology/caches.h"

typedef enum { LP_IN_L1, LP_IN_L2, LP_IN_L3, LP_IN_MEMORY, LP_MEMORY_LEVELS } lp_memory_level;

#define LP_LINE_BYTES 64.0
#define LP_PAGE_BYTES 4096.0

typedef struct {
    const lp_profile_event *time; /* the sampled cycles or clock; NULL if there is neither */
    double ns_per_unit;           /* of that event; NAN if unknown, like the next */
    double cycles_per_unit;
    double
        usual_cycles_per_unit; /* at a usual clock rate if need be; for judging, not for showing */

    gboolean knows_caches;
    lp_cache
        caches[LP_CACHE_LEVELS]; /* the last is one thread's share; a missing level has size 0 */
    double streaming_cycles[LP_MEMORY_LEVELS]; /* for each line of a walk in order */
    double resident_bytes;                     /* of the largest process; INFINITY if unknown */
} lp_loop_machine;

/* That of the first rank. */
lp_loop_machine lp_loop_machine_of(const lp_profile *profile);

/* Where data stays if so much is touched between its uses, in lines that lie `stride_bytes` apart.
 * A stride with a large power of two in it can use only some of a cache's sets. */
lp_memory_level lp_level_holding(const lp_loop_machine *machine, double bytes, double stride_bytes);

/* That for all of the program's data. */
lp_memory_level lp_resident_level(const lp_loop_machine *machine);

/* "L2" or "memory" */
const char *lp_level_name(lp_memory_level level);
