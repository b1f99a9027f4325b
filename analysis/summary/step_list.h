/* The steps of a script that its summary names: those that took most of the time. */
#pragma once

#include "analysis/model/question.h"

typedef struct {
    const lp_job_step *step;
    double parallel_efficiency; /* NAN for a serial step, or if it is not known */
} lp_listed_step;

typedef struct {
    GArray *listed; /* of lp_listed_step, by number; never empty */
    unsigned others;
    double other_seconds;
    const lp_job_step *longest;
} lp_step_list;

/* NULL unless the question is about a whole script. */
lp_step_list *lp_step_list_new(const lp_question *question);
void lp_step_list_free(lp_step_list *list);
