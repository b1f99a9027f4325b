/* Says why an estimated IPC is empty. */
#pragma once

#include "analysis/base/note.h"
#include "analysis/model/profile.h"

void lp_add_mismatch_note(lp_notes *notes, const lp_profile *profile, lp_mismatch_kind kind);

/* For each kind that takes a notable share of the run. */
void lp_add_mismatch_notes(lp_notes *notes, const lp_profile *profile);
