/* Which rank of which job a process is, by what its launcher tells it. */
#pragma once

#include <glib.h>

/* Larger numbers in the environment are not believed. */
#define LP_MAX_RANKS 10000000

typedef struct {
    const char *launcher; /* its name, for messages */
    int rank;
    int size, local_rank, local_size; /* -1 where the launcher does not say */
} lp_rank;

/* FALSE if the environment is not a rank's. */
gboolean lp_rank_detect(char **environment, lp_rank *rank);

/* The same for a descendant, which is no rank for what it has merely inherited from us. */
gboolean lp_rank_detect_below(char **environment, lp_rank *rank);

/* As far as can be told; 1 for NULL. */
unsigned lp_ranks_on_node(const lp_rank *rank);

/* A name that all ranks of the launch arrive at, and as far as the launcher can tell no other
 * launch; NULL if there is none. Fit for a file name. `parent` is the rank's parent process, or 0
 * not to look there. */
char *lp_rank_job(char **environment, GPid parent);

/* For where there is none: all ranks arrive at it, but so does the next launch of that size. */
char *lp_rank_unnamed_job(char **environment, const lp_rank *rank);

/* Whether it may be in a batch job without knowing, as ssh may have started it on another node. */
gboolean lp_rank_may_lack_batch_variables(const lp_rank *rank);

typedef enum {
    LP_NO_LAUNCHER,
    LP_LOCAL_LAUNCHER,  /* the ranks on its own node are its descendants */
    LP_REMOTE_LAUNCHER, /* daemons start all ranks */
} lp_launcher_kind;

lp_launcher_kind lp_launcher_kind_of(char *const *command);

/* Whether a program of this name runs commands on other hosts or through a daemon, as ssh does. */
gboolean lp_is_remote_shell(const char *name);

/* Whether it is a rank of a further world, which MPI_Comm_spawn has started. */
gboolean lp_rank_is_spawned(char **environment);
