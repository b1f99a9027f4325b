/* Moves a site to the line that a user can do something about. */
#pragma once

#include "analysis/model/site.h"

/* As tables by function and line show it: a call into MPI, or one counted by --calls, under the
 * callee's name on the caller's line; a probe's site outside the system's headers. */
lp_site lp_charged_site(lp_site site, lp_needs needs);

/* A probe's site in short: "file.c:41", or else its function and module. */
lp_cell lp_charged_place_name(lp_code *code, uint64_t offset);
