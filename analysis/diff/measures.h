/* The two sides of a comparison, and what they have measured alike. */
#pragma once

#include "analysis/model/profile.h"

typedef enum { LP_BASE, LP_NEW, LP_SIDES } lp_side;

typedef struct {
    GPtrArray *profiles; /* of lp_profile: those of the base, then the new ones */
    unsigned bases;
} lp_sides;

static inline lp_side lp_side_of(const lp_sides *sides, unsigned profile)
{
    return profile < sides->bases ? LP_BASE : LP_NEW;
}

static inline const lp_profile *lp_side_first(const lp_sides *sides, lp_side side)
{
    return sides->profiles->pdata[side == LP_BASE ? 0 : sides->bases];
}

typedef struct {
    const char *column;
    gboolean is_time;     /* in nanoseconds */
    gboolean is_elapsed;  /* such as waits: one long one can be most of it, so only repeats tell its
                             noise */
    gboolean is_cpu_time; /* a clock or cycles */
    gboolean is_ipc;      /* it does not add up, and more is better */
    gboolean drifts;      /* with the machine's speed and load */
    gboolean stands_in;   /* it comes from a simulation or a model, of which there is one run */
    double cost;          /* of one, among those that lead together; 0 if it does not lead */
} lp_diff_measure;

/* Of lp_diff_measure, those that lead first: `event`, or else the simulated instructions and
 * misses, cycles, the clock or the first. Adds a warning to `notes` for each way in which the
 * sides are unlike. */
GArray *lp_shared_measures(const lp_sides *sides, const char *event, lp_notes *notes,
                           GError **error);

/* From the figures of a profile's events, by index. */
double lp_measure_value(const lp_profile *profile, const lp_diff_measure *measure,
                        const double *values);

/* Warns if the CPUs differ. */
void lp_warn_of_cpus(const lp_sides *sides, lp_notes *notes);

/* A clause on how the times that they cover differ, as in lp_stretch_seconds; or NULL. */
char *lp_unlike_stretches(const lp_sides *sides);

/* Whether all were recorded on one model of CPU. */
gboolean lp_sides_share_cpu(const lp_sides *sides);

/* Whether some hold samples and others only the counts of `stat`. */
gboolean lp_sides_are_mixed(const lp_sides *sides);
