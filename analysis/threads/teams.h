/* Which threads of a recording form OpenMP teams. docs/efficiency.md has the rule. */
#pragma once

#include "analysis/model/profile.h"
#include "analysis/threads/roles.h"

/* A process's main thread, and those that OpenMP started for it. */
typedef struct {
    unsigned index; /* within its part */
    unsigned threads;
    gboolean is_steady; /* they exist side by side, and not one after the other */
} lp_omp_team;

typedef struct {
    unsigned count;
    GHashTable *of_thread; /* a member's ID -> lp_omp_team */
    GHashTable *codes;     /* a module's ID -> lp_code */
    uint64_t first_event;  /* the ID of the profile's first */
    double interval_us;    /* between the samples of a thread that runs */
    gboolean is_held_up;   /* its threads often waited for a CPU */
} lp_part_teams;

typedef struct lp_omp_teams lp_omp_teams;

/* The first call reads the samples of the parts that use OpenMP, and the profile keeps the answer.
 * Until it has returned, no other thread may call it. */
const lp_omp_teams *lp_omp_teams_of(const lp_profile *profile);

gboolean lp_profile_has_teams(const lp_profile *profile);

const lp_roles *lp_omp_teams_roles(const lp_omp_teams *teams);

/* NULL if it has none. */
const lp_part_teams *lp_omp_teams_in(const lp_omp_teams *teams, const lp_part *part);

/* NULL if the thread is in none. */
const lp_omp_team *lp_omp_team_of(const lp_omp_teams *teams, const lp_part *part, uint64_t thread);
