/* What one thread did at every moment, from its samples. Samples see only user mode, so the time
 * between two of them may have gone to the kernel, to the queue for a CPU or to sleep.
 * docs/efficiency.md has the rules. */
#pragma once

#include <glib.h>

typedef enum {
    LP_AT_WORK,
    LP_IN_THREAD_RUNTIME, /* OpenMP, or a thread pool */
    LP_IN_MPI,
    LP_WAITS_UNSEEN, /* asleep or yielding, for whomever */
    LP_DOINGS,

    /* Samples in code that works for a caller which is not known. */
    LP_IN_LIBC = LP_DOINGS,
    LP_IN_SERVICE, /* a clock, a lock, the loader or the kernel, however long it takes */
} lp_doing;

typedef struct {
    double time_ns;
    float weight_ns; /* the CPU time before it that it stands for */
    lp_doing doing;
} lp_sighting;

/* What the samples have missed of a thread's time. */
typedef struct {
    gboolean is_known; /* or else these five are 0 */
    double asleep_ns;  /* as if it waited for another */
    double held_ns;    /* blocked by its own I/O or sleep */
    double queued_ns;
    double yielding_ns; /* in the kernel, as far as yields can explain that */

    double queued_share; /* of what it did awake and unsampled */
    gboolean yields;
    gboolean spins; /* it has been seen to wait for long without yielding */
} lp_unseen_time;

typedef struct {
    lp_doing doing; /* below LP_DOINGS */
    gboolean is_sampled;
    double from_ns, to_ns;
} lp_stint;

typedef void lp_stint_taker(const lp_stint *stint, void *data);

/* Gives out all the time from the first sighting to the last, which must be in order. It changes
 * those in the C library to what their caller did, and takes from `unseen` the sleep that it has
 * placed. `share` is the part of the thread's remaining life that the sightings cover. */
void lp_fill_gaps(lp_sighting *sightings, unsigned count, lp_unseen_time *unseen, double share,
                  lp_stint_taker *take, void *data);
