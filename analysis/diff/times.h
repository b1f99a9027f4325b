/* The times of whole runs, compared: elapsed time, CPU time and its parts, and a job's balance. */
#pragma once

#include "analysis/diff/diff.h"

typedef enum {
    LP_TIME_ELAPSED,
    LP_TIME_CPU,
    LP_TIME_SAMPLED,
    LP_TIME_SYSTEM,
    LP_TIME_UNSAMPLED,
    LP_TIME_NOT_RUNNING,
    LP_TIME_QUEUED,
    LP_TIME_BLOCKED,
    LP_TIME_SLOWEST_RANK,
    LP_TIME_IMBALANCE,
    LP_TIME_WAITING,
    LP_SHOWN_TIMES,

    /* These only help to judge the others. */
    LP_TIME_COMPUTE = LP_SHOWN_TIMES,
    LP_TIME_KERNEL,     /* system time that was sampled */
    LP_TIME_UNHINDERED, /* elapsed, less its share of the waiting for a CPU */
    LP_TIMES,
} lp_time;

typedef struct {
    lp_diff_measure measure;
    const char *label;
    lp_time whole;         /* whose size sets its least noise; itself, unless it is a part */
    gboolean follows_pace; /* the change in compute shows how far the machine alone moved it */
} lp_time_kind;

extern const lp_time_kind lp_time_kinds[LP_TIMES];

typedef struct {
    lp_change change;
    /* The two runs that least suggest a rise, with the margin that one run a side would need. */
    lp_change least_rise;
} lp_time_change;

typedef struct {
    lp_time_change of[LP_TIMES];
    double pace; /* as in lp_diff_query */
} lp_times;

/* A side has a time only if all its runs have. */
lp_times *lp_compare_times(const lp_sides *sides, GError **error);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_times, g_free)

/* Whether both sides have it, and it is no mere sum of others that they have. */
gboolean lp_time_is_telling(const lp_times *times, lp_time time);
