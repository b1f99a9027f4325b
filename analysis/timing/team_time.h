/* How the elapsed time of each rank in one file divides. */
#pragma once

#include "analysis/timing/teams.h"

/* Equal slots of the job's time. */
typedef struct {
    double slot_ns;
    unsigned slots;
} lp_time_grid;

/* Times are on the grid's clock. What is not known is NAN. */
typedef struct {
    const lp_team *team;
    unsigned threads; /* the most that worked side by side */

    double from_ns, to_ns;   /* its life, as far as it was measured and asked for */
    double begin_ns, end_ns; /* without start-up and finalisation */
    gboolean has_phases;     /* or else those two are its life */
    double in_init_ns;       /* when it was last seen in MPI_Init */

    double outside_mpi_ns;
    double thread_efficiency, serial_share;        /* of that time */
    double system_share, queued_share, held_share; /* of its threads' work; or 0 */
    const float *outside_mpi;                      /* its share of each slot; NULL without times */
} lp_team_time;

typedef struct {
    const lp_team_choice *choice;
    const lp_part *part;
    lp_code_roles *roles;
    lp_time_grid grid;      /* without slots, only the totals are used */
    double origin_ns;       /* of the grid, on the file's clock */
    double from_ns, to_ns;  /* what the file covers, on the grid's clock */
    gboolean is_whole_file; /* or else a team's life is that of its main thread */

    void (*take)(const lp_team_time *time, void *data);
    void *data;
} lp_team_timing;

gboolean lp_time_teams(const lp_team_timing *timing, const lp_teams *teams, GError **error);
