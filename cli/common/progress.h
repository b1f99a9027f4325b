/* A line on a terminal's stderr that says what takes so long. It appears after a second. */
#pragma once

#include "analysis/model/profile.h"

/* `doing` is a literal, such as "reading the recording". A profile, which may be NULL, tells how
 * far its queries have come. */
void lp_progress_begin(const char *doing, lp_profile *profile);

/* Takes the line away; call it before any output. lp_say does. */
void lp_progress_end(void);
