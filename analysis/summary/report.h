/* What a report folder shows: its tables by name, and what every figure says about them. */
#pragma once

#include "analysis/summary/summary.h"
#include "analysis/views/timeline.h"

typedef struct {
    const char *column; /* "cache_misses" */
    const char *label;  /* "cache misses (L3)" */
    const char *native; /* "MEM_LOAD_RETIRED:L3_MISS", or NULL */
    lp_provenance provenance;
} lp_measure;

typedef struct {
    const lp_question *question;
    const lp_profile *profile; /* the question's */
    const lp_summary *summary; /* NULL if the recording has only counts */
    GData *tables;
    const GArray *topics; /* of lp_topic; or NULL */

    const char *title;   /* the command, of any length */
    const char *caption; /* one line: what was sampled, on which CPU */
    const char *caveat;  /* one more, on lost or multiplexed samples; or NULL */

    lp_measure first; /* the event behind `percent` */
    lp_measure mpki;  /* the rate of cache misses; its column is NULL if there is none */
    /* The measured events that stand for trouble; a NULL column ends them. */
    lp_measure misses[64];
    gboolean skid;   /* line figures are blurred, and their plots must say so */
    gboolean spins;  /* some of the samples are waiting */
    const char *ipc; /* its column, or that of what stands in for it */
    gboolean heap_is_sampled;

    lp_stretch stretch;   /* that the tables over time cover */
    double delay_seconds; /* nothing was measured before this */
    gboolean paused;      /* nor at some other times, which are not known */
} lp_report;

/* With the summary's tables "functions", "lines" and perhaps "loops". The summary must outlive it.
 */
lp_report lp_report_of_summary(const lp_summary *summary);

/* With the table "counts", which must outlive it. */
lp_report lp_report_of_counts(const lp_question *question, const lp_table *counts);

void lp_report_clear(lp_report *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_report, lp_report_clear)

/* NULL if the report has none of that name. */
const lp_table *lp_report_table(const lp_report *report, const char *name);

/* Adds a table that the report then owns. */
void lp_report_take(lp_report *report, const char *name, lp_table *table);

/* Adds one that stays the caller's; NULL adds nothing. */
void lp_report_borrow(lp_report *report, const char *name, const lp_table *table);
