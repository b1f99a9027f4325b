/* Whether a text is the one that a unit was compiled from, by what no copy of either resets. */
#pragma once

#include "symbols/base/landmarks.h"

/* Why the text contradicts the landmarks, as a phrase that the caller frees; or NULL. An edit that
 * moves nothing goes unnoticed. `path` tells the form of Fortran. */
char *lp_source_misfit(GBytes *text, const char *path, const lp_source_facts *facts);
