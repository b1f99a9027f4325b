/* The figures and the verdict of each sampled loop. */
#pragma once

#include "analysis/loops/hot_loop.h"
#include "analysis/query/query.h"

/* An array of lp_hot_loop, which it owns, the hottest first. Of the conditions in `where`, which
 * may be NULL, those on code are ignored, since a loop is only judged whole. Waiting, lastprof's
 * own code and the runtimes of languages get no verdict. Code that cannot be decoded is left out.
 */
GPtrArray *lp_study_loops(const lp_question *question, char *const *where, GError **error);

/* As lp_query_run, and with the columns of docs/loops.md if the table's rows are whole loops.
 * Other tables get those of analysis/loops/rates.h. */
lp_table *lp_query_with_loops(const lp_question *question, const lp_query *query, GError **error);

/* Both for the cost of one. `loops` is set only if the table has samples, and all its keys are on
 * code. */
lp_table *lp_query_and_study(const lp_question *question, const lp_query *query, GPtrArray **loops,
                             GError **error);
