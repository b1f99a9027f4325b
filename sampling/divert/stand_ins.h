/* Replaces the descriptors that a simulated program would inherit, so that it neither writes to the
 * user's files and streams nor uses up what the native run is to read.
 *
 * A file is opened anew at the same offset: in the overlay, if it can be written. Other output goes
 * to /dev/null. Input that cannot be read twice is withheld, and an empty file stands in for it. */
#pragma once

#include "sampling/divert/overlay.h"

typedef struct {
    gboolean standard_input, any;
} lp_withheld;

/* Call it between fork and exec. A rank keeps the pipes and sockets that its launcher has made for
 * this launch. Check the overlay for a failure afterwards. */
lp_withheld lp_stand_in(lp_overlay *overlay, gboolean is_rank);

/* Whether a descriptor that leads to this path is of such an empty file. */
gboolean lp_is_stand_in(const lp_overlay *overlay, const char *path);
