/* The rules behind findings. */
#pragma once

#include "analysis/base/table.h"
#include "analysis/model/question.h"

/* One row under judgement. */
typedef struct {
    const lp_question *question;
    const lp_profile *profile; /* the question's */
    const lp_table *table;
    unsigned row;
    double percent;     /* its share of the run */
    GString *figures;   /* a rule that holds appends its evidence, */
    const char *column; /* and may name the event whose top line is the place */
} lp_case;

typedef struct {
    const char *name, *title;
    enum { LP_OF_CODE, LP_OF_THREAD, LP_OF_IO } subject;
    gboolean (*holds)(lp_case *c);
    const char *advice;
} lp_rule;

/* The more specific come first. Ends with a row whose name is NULL. */
extern const lp_rule lp_rules[];

/* The samples behind a row's count; INFINITY if that is exact, and 0 without the event. */
double lp_case_samples(const lp_case *c, const lp_profile_event *event);
