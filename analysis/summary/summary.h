/* The answer on one screen: the run, its totals, and its hottest functions and lines. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/ranks/efficiency.h"
#include "analysis/ranks/region_loads.h"
#include "analysis/summary/step_list.h"
#include "analysis/views/probe_tables.h"

#define LP_SUMMARY_ROWS 5

/* Less would be shown as 0.0%. */
#define LP_LEAST_ROW_PERCENT 0.05

/* If less of the first event has a source line, the hottest lines are beside the point. */
#define LP_LEAST_LINE_PERCENT 5

typedef struct {
    const lp_question *question;
    const lp_profile *profile; /* the question's */
    const char *command;
    lp_balance *balance;       /* NULL for a serial program */
    const lp_note *alert;      /* the one of the notes that must be read first, or NULL */
    GPtrArray *region_loads;   /* as from lp_region_loads */
    lp_efficiency *efficiency; /* NULL without ranks or OpenMP */
    char *on_efficiency;       /* a line; or NULL */
    lp_step_list *steps;       /* NULL unless it is of a whole script */
    lp_findings *findings;
    GPtrArray *warnings;         /* sentences on the placement */
    GPtrArray *facts;            /* phrases on the run: its threads, time and end */
    GPtrArray *totals;           /* phrases on the counters and their ratios */
    char *on_time;               /* a line on where the elapsed time went; or NULL */
    lp_table *functions, *lines; /* also by activity, if there are ranks or waiting */
    lp_table *loops;             /* likewise; NULL if they cannot be found */
    GPtrArray *hot_loops;        /* from lp_study_loops; likewise */
    char *without_loops;         /* then a sentence on why */
    GArray *topics;              /* of lp_topic */
    /* The hottest compute rows of `lines` that have a line, and their source text or NULL. */
    unsigned hot_line_count, hot_lines[LP_SUMMARY_ROWS];
    const char *hot_sources[LP_SUMMARY_ROWS];
} lp_summary;

/* The question must outlive it. */
lp_summary *lp_summarize(const lp_question *question, GError **error);
void lp_summary_free(lp_summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_summary, lp_summary_free)

/* Those of the finest table that it shows. */
const lp_notes *lp_summary_notes(const lp_summary *summary);

/* The share of a table by line that has a source line, without waiting. */
double lp_percent_with_lines(const lp_table *lines);
