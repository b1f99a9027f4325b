/* One process's part in a measurement: what is to be done, on what, and where it is written. */
#pragma once

#include "cli/launch/launch.h"

typedef struct lp_measurement lp_measurement;

typedef struct {
    const lp_measurement *measurement;
    lp_launch *launch;
    lp_folder *folder; /* NULL if the recording is only in memory */
    int fd;            /* of this recorder's file; -1 if there is none */
} lp_session;

struct lp_measurement {
    gboolean sampling;
    gboolean counts_regions;
    const char *folder_option, *folder; /* the option's name, and its value or NULL */
    gboolean keep;                      /* else there is a folder only while ranks need it */
    gboolean force;
    unsigned repeats;
    const char *rerun_option; /* that may run the command again; or NULL */

    /* Finds wrong usage before anything else is done; may be NULL. */
    gboolean (*check)(const lp_launch *launch, void *data, GError **error);
    /* Completes the plan. */
    gboolean (*prepare)(const lp_launch *launch, void *data, GError **error);
    /* Returns the wait status, or -1 if the program never started. */
    int (*measure)(const lp_session *session, void *data, GError **error);
    /* For --launcher: takes the place of the usual launches, and returns as `measure`; or NULL. */
    int (*launch)(const lp_session *session, void *data, GError **error);
    /* Called in one process of the job, when all recorders have finished; may be NULL. */
    void (*conclude)(const lp_session *session, void *data);
    const char *later_command; /* that does the same, for jobs in which no rank can */
    void *data;
};

void lp_session_clear(lp_session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_session, lp_session_clear)

/* Whether each host has a folder of its own, by a %h in its name. */
gboolean lp_session_is_per_host(const lp_session *session);

/* A descriptor of the recorder's file for the caller to own. */
int lp_session_file(const lp_session *session);

/* What the ranks are given as their folder. Absolute, since the launcher may start them elsewhere.
 */
char *lp_session_folder_pattern(const lp_session *session);

/* Call it once the program has started: only then is it certain that there will be a recording to
 * take the place of the one that --force replaces. */
void lp_session_started(const lp_session *session);
