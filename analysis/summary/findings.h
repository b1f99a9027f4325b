/* What holds the hot code back, and what to try. docs/findings.md has the rules. */
#pragma once

#include "analysis/base/table.h"
#include "analysis/model/profile.h"
#include "analysis/model/question.h"

/* More would not fit a screen beside the tables. */
#define LP_MOST_FINDINGS 3

/* Phrases have no full stop. */
typedef struct {
    const char *rule; /* "strided-walk" */
    const char *title, *advice;
    char *figures;
    const char *function, *module; /* cells' texts, like `loop` and `file` */
    const char *loop;              /* or NULL */
    const char *file;              /* with `line`, where most of the evidence is; or NULL */
    unsigned line;
    char *place; /* those three in short, to follow the function: ", loop a.c:3-5, line 4"; or "" */
} lp_finding;

/* `places` is a table by loop, or else by function, hottest first; each gets at most one finding.
 * `io` is the topic of that name, or NULL. Returns an array of lp_finding, which it owns. */
GPtrArray *lp_find(const lp_question *question, const lp_table *places, const lp_table *io);
