/* `merge`, for lastprof and for the executable that links MPI. */
#pragma once

#include "analysis/merge/merge.h"

/* Both take main's arguments and give the exit status. */
int lp_merge_in_team(char **argv, const lp_team *team);

/* For processes that cannot work together: only rank 0 calls this, which says why. */
int lp_merge_alone(char **argv, const char *why);
