/* What people read in place of the name of a finding's rule. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;  /* "scalar-loop" */
    const char *title; /* "Scalar loop" */
    const char *many;  /* "scalar loops", after a number; NULL if a run has one such finding */
} lp_rule_name;

/* Ends with a row whose name is NULL. */
extern const lp_rule_name lp_rule_names[];

/* A rule without a row goes by its name. */
lp_rule_name lp_rule_named(const char *name);

/* Advice as a sentence: "Make i the inner loop." */
char *lp_advice_sentence(const char *advice);
