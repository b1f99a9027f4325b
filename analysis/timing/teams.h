/* The threads of each rank in one file, and what their samples add up to. */
#pragma once

#include "analysis/query/filter.h"
#include "analysis/timing/code_roles.h"

typedef struct lp_team lp_team;

typedef struct {
    const lp_thread_record *record;
    const lp_usage_record *usage; /* or NULL */
    lp_team *team;
    gboolean works; /* it is the main thread, or computes beside it; not a helper of MPI */

    /* Of its samples. */
    double sampled_ns, own_ns, doing_ns[LP_IN_SERVICE + 1];
    double yielding_ns;
} lp_team_thread;

/* A rank or, where there are none, the busiest process. */
struct lp_team {
    unsigned rank;
    GPtrArray *threads;   /* of lp_team_thread: those that work */
    lp_team_thread *main; /* the one that calls MPI; NULL if the rank has no samples */
    gboolean uses_mpi;
    gboolean is_one_process; /* or its others have little of the time */
};

typedef struct {
    GPtrArray *teams;    /* of lp_team */
    GHashTable *threads; /* ID -> lp_team_thread */
} lp_teams;

typedef struct {
    const lp_question *question;
    const lp_filter *filter; /* on threads, processes and ranks */
    gboolean wants_ranks;    /* then the threads that belong to none are left out */
    gboolean job_uses_mpi;   /* then so does a rank that has no sample in it */
    double ns_each;          /* the CPU time of a unit of the first event */
} lp_team_choice;

/* `thread` may be NULL, for the recorder's rank as a whole. */
gboolean lp_team_choice_has(const lp_team_choice *choice, const lp_part *part,
                            const lp_thread_record *thread);

/* The sums must tell LP_ROLE_NEEDS apart. */
lp_teams *lp_teams_new(const lp_team_choice *choice, const lp_part *part, const lp_sums *sums,
                       lp_code_roles *roles);
void lp_teams_free(lp_teams *teams);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_teams, lp_teams_free)

/* What the samples have missed, over all the time that the recorder looked at the thread. */
lp_unseen_time lp_team_thread_unseen(const lp_team_thread *thread);
