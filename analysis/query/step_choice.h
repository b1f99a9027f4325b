/* --where step=N, which makes a question one about that step alone. */
#pragma once

#include "analysis/model/question.h"

/* Of lp_job_step: those that the conditions on the key `step` allow. Fails if there is none. */
GPtrArray *lp_chosen_steps(const lp_profile *profile, char *const *where, GError **error);

/* The profile of the one step that the conditions allow; else the profile itself. */
const lp_profile *lp_chosen_profile(const lp_profile *profile, char *const *where, GError **error);

/* Whether they give a single number for `step`, and if so removes that condition. `*where` becomes
 * NULL if no other is left. */
gboolean lp_drop_step_condition(char ***where);
