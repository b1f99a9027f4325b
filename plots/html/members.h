/* Which steps, ranks and threads of a run the page has room for, and how to ask about only those.
 */
#pragma once

#include "analysis/query/query.h"
#include "analysis/summary/report.h"

typedef enum { LP_OF_STEP, LP_OF_RANK, LP_OF_THREAD, LP_MEMBER_KINDS } lp_member_kind;

extern const char *const lp_member_kinds[LP_MEMBER_KINDS];

/* The first cells of a group. Those that do not apply are empty. */
enum { LP_STEP_CELL, LP_RANK_CELL, LP_PROCESS_CELL, LP_THREAD_CELL, LP_MEMBER_CELLS };

typedef struct {
    lp_member_kind kind;
    lp_cell cells[LP_MEMBER_CELLS]; /* empty beyond its kind */
    char *name;                     /* "step 2, rank 3" */
    GPtrArray *groups;              /* its own, borrowed from the grouping that it was found in */
    double weight;                  /* of the first event */
} lp_run_member;

/* Whether the run may have several members at all. Reads no samples. */
gboolean lp_may_have_members(const lp_profile *profile);

/* The samples by member and then by `keys`. Of a large job, only some ranks are read: the slowest,
 * the fastest, and others at even distances. `calls` is as in lp_query_group. */
lp_grouping *lp_group_by_member(const lp_report *report, const GPtrArray *keys,
                                struct lp_calls *calls, GError **error);

/* The heaviest lp_run_member of each kind, in the order of their numbers. A thread that is all of
 * its rank, step or run is none. `left_out` says of each kind whether there are more. */
GPtrArray *lp_members_in(const lp_profile *profile, const lp_grouping *grouping,
                         gboolean left_out[LP_MEMBER_KINDS]);

/* For a group of any grouping from lp_group_by_member. */
gboolean lp_member_has(const lp_run_member *member, const lp_group *group);
