/* Which events to trust for sampling, for lines and for stacks, from a recording of the known
 * loops. It only decides: the caller supplies the recorder. */
#pragma once

#include "counters/doctor/known_loops.h"
#include "counters/doctor/trust.h"

/* One event's samples at one place of the known loops. */
typedef struct {
    int place;
    int caller; /* the place of the call that a whole stack shows; else -1 */
    double samples, weight;
} lp_known_hit;

typedef struct {
    char *name, *column;
    double period;
    double total, weight; /* in the whole program: as counted, and of its samples */
    gboolean is_multiplexed;
    gboolean is_disturbed; /* the kernel has lost samples, or throttled it */
    GArray *fell;          /* of lp_known_hit, where the samples were taken */
    GArray *charged;       /* the same where reports put them, without callers */
} lp_known_event;

typedef struct {
    lp_per_loop turns;
    GPtrArray *events; /* of lp_known_event */
} lp_known_run;

lp_known_run *lp_known_run_new(void);
void lp_known_run_free(lp_known_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_known_run, lp_known_run_free)

/* The run owns the result, which has no hits yet. */
lp_known_event *lp_known_run_add(lp_known_run *run, const char *name, const char *column);

/* The sum of the hits from `start` to before `end`. */
lp_known_hit lp_known_hits_between(const GArray *hits, int start, int end);

typedef struct {
    const char *events, *metrics; /* for -e and -m; or NULL */
    gboolean kernel;
    gboolean by_line; /* with stacks, and with `charged` filled in */
    unsigned rate_hz;
    lp_per_loop milliseconds;
} lp_known_request;

/* Records the loops as `lastprof record` would any program, on the CPUs of the caller. */
typedef lp_known_run *lp_known_recorder(const lp_known_request *request, GError **error);

/* Tests those events, or the default ones for NULL. `by_timers` says that perf events are denied.
 */
void lp_check_sampling(GPtrArray *checks, lp_known_recorder *record, const char *events,
                       gboolean kernel, gboolean by_timers);
