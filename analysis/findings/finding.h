/* One cause of slowness at one place, and what the sources of findings work from. */
#pragma once

#include "analysis/findings/job_case.h"
#include "analysis/loops/hot_loop.h"
#include "analysis/model/question.h"

/* Texts that it does not own are interned, as those of cells are. */
typedef struct {
    const char *rule;
    /* What a recording needs in order to show it, or its absence. */
    enum { LP_FROM_SAMPLES, LP_FROM_COUNTS, LP_FROM_VERDICT } basis;

    const char *function, *loop; /* as in `--by loop`; the loop may be NULL */
    const char *module;
    const char *file; /* with `line`, what the user should change; or NULL */
    unsigned line;
    const char *line_function; /* that has that line, which may be inlined into `function` */

    /* Each is NAN if it is not known. */
    double percent;        /* of the first event, or of the run's time if it is not sampled */
    double speedup;        /* of that share */
    double saving_percent; /* of the run's time */

    char *evidence, *advice; /* phrases without a full stop */
} lp_finding;

/* Without a place or figures. */
lp_finding *lp_finding_new(const char *rule, const char *evidence, const char *advice);
void lp_finding_free(void *finding);

/* Sets its place to that of a row of a table by line. */
void lp_finding_place_at(lp_finding *finding, const lp_table *lines, unsigned row);

/* Sets its three figures, from a percentage of the run's time. */
void lp_finding_set_gain(lp_finding *finding, double percent, double speedup);

/* "flux.f90:88"; without a line, the name of its binary. */
char *lp_finding_place_text(const lp_finding *finding);

typedef struct {
    const lp_question *question;
    char *const *where;     /* as in lp_query */
    const GPtrArray *loops; /* from lp_study_loops with those conditions; or NULL */
    const lp_table *rows;   /* any table that has each sample of them once */
    lp_job_figures known;
    const lp_job_case *job; /* set by lp_find; NULL if the conditions choose only some of the run */
} lp_finding_input;

/* For a finding about the whole run: the line with the most compute. */
void lp_finding_place_at_hottest(lp_finding *finding, const lp_finding_input *input);

/* Appends every lp_finding of its rules, however little it would save. */
typedef void lp_finding_source(const lp_finding_input *input, GPtrArray *findings);

/* The conditions that are about code, or else all the others. */
GStrv lp_input_conditions(const lp_finding_input *input, gboolean on_code);
