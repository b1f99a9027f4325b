/* --follow: a recorder for every rank that a script launches.
 *
 *     script -> srun -> probes/follow/ -> lp_follow_launch -> srun with a prefix -> rank's recorder
 *
 * A rank that descends from the script is sampled by the script's recorder, and gets no other. */
#pragma once

#include "cli/launch/session.h"
#include "sampling/process/launch_log.h"

/* Adds to the script's environment what leads its launches to the log. If that cannot be done, it
 * warns and returns NULL. */
lp_launch_log *lp_follow_begin(const lp_session *session, char ***environment);

/* Takes that out of our own environment. */
void lp_follow_forget(void);

/* Becomes the launcher whose path is words[0], and whose own words follow. Returns an exit status
 * only if that cannot be executed. */
int lp_follow_launch(char **words);

/* From the value of the hidden option that a rank's recorder gets. */
typedef struct {
    lp_launch_record launch;
    gboolean is_sampled_already; /* the script's recorder is an ancestor of this process */
} lp_followed;

lp_followed lp_followed_parse(const char *value);
