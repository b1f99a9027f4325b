/* Keeps a simulated program's effects from the user's files and streams. */
#pragma once

#include <glib.h>

typedef struct {
    const char *scratch_dir; /* which all ranks of a launch share */
    gboolean is_rank;
    gboolean only_descriptors; /* the files that it opens itself are the real ones */
} lp_diversion;

/* For lp_program_set_preparation; takes an lp_diversion. If it cannot be done, or the program later
 * tries what cannot be diverted, all its processes end, and the scratch folder has the cause. */
void lp_divert(void *diversion);
