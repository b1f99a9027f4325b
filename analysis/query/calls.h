/* Stacks as users read them: by function, with inlined ones as calls of their own. */
#pragma once

#include "analysis/query/keys.h"

#define LP_TRUNCATED "[truncated]"

/* A function, reached in one way. */
typedef struct lp_call {
    const struct lp_call *caller;         /* NULL for an outermost one */
    const char *function, *file, *module; /* cells' texts; the last two may be NULL */
    unsigned line;  /* where it is or calls, if lines are told apart; else 0 */
    unsigned index; /* above its caller's */
} lp_call;

typedef struct lp_calls lp_calls;

/* `by_line` tells calls from different lines apart, and makes `file` that of the line. */
lp_calls *lp_calls_new(gboolean by_line);
void lp_calls_free(lp_calls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_calls, lp_calls_free)

/* From now on, a site within a call of MPI is in that call itself. */
void lp_calls_stop_at_mpi(lp_calls *calls);

/* The innermost call of a site with a code and an offset. A stack that is not whole hangs from a
 * root named LP_TRUNCATED. Without a stack there are only the inlined calls. */
const lp_call *lp_calls_at(lp_calls *calls, const lp_site *site);

/* The same function below another caller, or NULL. */
const lp_call *lp_calls_add(lp_calls *calls, const lp_call *caller, const lp_call *like);

/* Of lp_call, by index. */
const GPtrArray *lp_calls_all(const lp_calls *calls);

/* For lp_query_group: the index of a site's innermost call. */
extern const lp_key lp_call_key;
