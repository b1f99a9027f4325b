/* A recording, opened for questions: its parts, and what their counters say taken together. */
#pragma once

#include "analysis/code.h"
#include "counters/formula.h"
#include "recording/folder.h"
#include "recording/part.h"

#define LP_ANALYSIS_ERROR g_quark_from_static_string("lp-analysis")

enum { LP_ANALYSIS_ERROR_USAGE, LP_ANALYSIS_ERROR_FAILED };

/* A share of an event's time from which the time counts as whole. */
#define LP_WHOLE_SHARE 0.99

typedef struct {
    unsigned index;
    const char *name, *column, *unit;
    const char *native, *level;
    const char *missing; /* why it has no figures; NULL if it has */
    lp_formula *formula; /* of an event that is derived from others */
    uint64_t period, modes;
    gboolean hardware, precise;
    double total; /* from the counters, scaled for multiplexing */
    double running_ns, task_ns, throttled_ns;
} lp_profile_event;

typedef struct {
    lp_folder *folder;
    GPtrArray *parts;    /* of lp_part; never empty */
    GPtrArray *events;   /* of lp_profile_event, joined across the parts by column */
    GPtrArray *problems; /* sentences on the files that cannot be read */
    lp_codes *codes;
    double task_ns, watched_ns, lost; /* as in lp_progress_record */
    double user_ns, system_ns;        /* of the parts that ended, with any delay */
} lp_profile;

lp_profile *lp_profile_open(const char *dir, GError **error);
void lp_profile_close(lp_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_profile, lp_profile_close)

/* NULL if there is none. */
const lp_profile_event *lp_profile_column(const lp_profile *profile, const char *column);

/* The first event that has figures, or NULL. */
const lp_profile_event *lp_profile_first(const lp_profile *profile);

/* The measured event that stands for a portable one, under whatever name; or NULL. */
const lp_profile_event *lp_profile_role(const lp_profile *profile, const char *portable_name);

/* An event's figure from those of the sampled events, which `values` holds by index. */
double lp_profile_value(const lp_profile *profile, const lp_profile_event *event,
                        const double *values);

/* What a reading, and a sample's weight, is multiplied by to make up for multiplexing. */
double lp_count_scale(const lp_count_record *count);

/* Whether the part's counters give figures for one of its events. */
gboolean lp_part_measures(const lp_part *part, const lp_event_record *event);
