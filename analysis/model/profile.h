/* A recording: its parts, and what their counters say taken together. It is read-only; what a
 * command wants of it is in analysis/model/question.h. */
#pragma once

#include "analysis/base/error.h"
#include "analysis/model/digests.h"
#include "analysis/model/frames.h"
#include "analysis/model/mismatch.h"
#include "analysis/parts/steps.h"
#include "counters/catalog/formula.h"
#include "recording/folder.h"
#include "recording/part.h"

/* Of events, and of metrics: far more than a recorder writes. Each costs memory in every row. */
#define LP_MOST_COLUMNS 512

/* A share of an event's time from which the time counts as whole. */
#define LP_WHOLE_SHARE 0.99

typedef struct {
    unsigned index;
    const char *name, *column;
    lp_unit unit;
    lp_provenance provenance;
    const char *stands_for; /* see analysis/query/stand_ins.h; NULL for a measured event */
    gboolean counts_misses; /* or faults */
    const char *native, *level;
    const char *missing; /* why it has no figures; NULL if it has */
    lp_formula *formula; /* of an event that is derived from others */
    uint64_t period, modes, source, lacks, probe, traits;
    uint64_t group;      /* as in lp_event_record, like `twin_of` */
    const char *twin_of; /* such an event has no column in tables */
    gboolean hardware;
    gboolean has_only_total; /* it is `missing` for want of samples, but was counted */
    gboolean is_peak;        /* a row has the largest of its weights, not their sum */
    gboolean of_regions;     /* it belongs to a region and a thread, but to no code, CPU or time */
    uint64_t first_cache_bytes, last_cache_bytes; /* as in lp_event_record */
    double total;                                 /* from the counters, scaled for multiplexing */
    double running_ns, task_ns, throttled_ns;
} lp_profile_event;

typedef struct {
    const char *column, *missing;
    lp_formula *formula; /* NULL if it is missing */
    int decimals;
    lp_provenance provenance;
    const char *stands_for; /* as for events */
    gboolean is_share;
} lp_profile_metric;

typedef struct {
    const lp_rank_record *record;
    const lp_part *part; /* its first, if the job was launched several times */
} lp_profile_rank;

typedef struct lp_profile {
    lp_folder *folder;
    const char *name;      /* as the user gave it, with any periods */
    GPtrArray *parts;      /* of lp_part; never empty */
    GPtrArray *events;     /* of lp_profile_event, joined across the parts by column */
    GPtrArray *metrics;    /* of lp_profile_metric */
    GPtrArray *from_loops; /* the columns of loops that -m wants in other tables too */
    GPtrArray *problems;   /* sentences on the files that cannot be read */
    GArray *ranks;         /* of lp_profile_rank: each recorded rank once, rising */
    uint64_t job_size;     /* in ranks, recorded or not; 0 if no launcher said */
    GPtrArray *steps;      /* of lp_job_step; never empty */
    /* It has several programs or launches. Ranks of different steps have nothing to do with each
     * other, so then only the profiles of the steps have ranks. */
    gboolean is_script;
    const struct lp_profile *whole; /* whose step it is; or NULL */
    gboolean has_sampled_totals;    /* no counter ran for just this step */
    gboolean has_stacks;
    gboolean has_pauses;
    gboolean has_callees;             /* samples with their caller, even without stacks */
    gboolean has_unprobed;            /* threads in which a probe did not work */
    double task_ns, watched_ns, lost; /* as in lp_progress_record */
    double user_ns, system_ns;        /* of the parts that ended, with any delay */
    gboolean tells_code;              /* its samples lie in modules, functions and lines */
    const char *only_keys;            /* else the keys that it can be split by, perhaps "" */
    gboolean has_readings;  /* its samples are counters' readings, which rows scale and average */
    gboolean is_imported;   /* from perf, so without counter readings */
    unsigned repeats;       /* the whole runs: counts are their mean, samples their sum */
    lp_mismatch *mismatch;  /* between a simulation and the native run; NULL without both */
    struct lp_waits *waits; /* in MPI calls; NULL unless those were timed */

    /* What has been looked up so far. It only grows, and changes no answer. */
    lp_codes *codes;
    lp_frames *frames;
    lp_digests *digests;
    GHashTable *of_steps;     /* an lp_job_step -> its lp_profile */
    GPtrArray *teams;         /* empty, or the one answer of analysis/threads/teams.h */
    GPtrArray *placement;     /* likewise, of analysis/ranks/placement.c */
    GHashTable *sources_read; /* a source's path -> the interned SHA-256 of the text given out */
} lp_profile;

/* The name of a folder, perhaps with periods as in analysis/parts/periods.h. */
lp_profile *lp_profile_open(const char *name, GError **error);
/* From one recorder's file, in no folder. */
lp_profile *lp_profile_open_file(const char *path, GError **error);
void lp_profile_close(lp_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_profile, lp_profile_close)

/* One of its steps, as if that had been recorded alone. It belongs to the profile, and is the
 * profile itself if there is no other step. */
const lp_profile *lp_profile_of_step(const lp_profile *profile, const lp_job_step *step);

/* NULL if there is none. */
const lp_profile_event *lp_profile_column(const lp_profile *profile, const char *column);

/* The first event that has figures, or NULL. */
const lp_profile_event *lp_profile_first(const lp_profile *profile);

/* The measured event that stands for a portable one, under whatever name; or NULL. */
const lp_profile_event *lp_profile_role(const lp_profile *profile, const char *portable_name);

/* An event's figure from those of the sampled events, which `values` holds by index. */
double lp_profile_value(const lp_profile *profile, const lp_profile_event *event,
                        const double *values);

/* The same for any formula. */
double lp_profile_evaluate(const lp_profile *profile, const lp_formula *formula,
                           const double *values, double seconds);

/* What a table shows for a value of the metric's formula. Counters are not read at one instant,
 * and samples are noisy, so a share that is a difference can come out below 0 or above 1. */
double lp_metric_within_bounds(const lp_profile_metric *metric, double value);

/* Replaces the events by twins where that makes them all of one group. */
void lp_profile_prefer_group(const lp_profile *profile, const lp_profile_event **events,
                             unsigned count);

gboolean lp_profile_multiplexed(const lp_profile_event *event);

/* What a reading, and a sample's weight, is multiplied by to make up for multiplexing. */
double lp_count_scale(const lp_count_record *count);

/* Whether the part's counters give figures for one of its events. */
gboolean lp_part_measures(const lp_part *part, const lp_event_record *event);
