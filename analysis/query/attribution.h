/* Moves a site to the line that a user can do something about. */
#pragma once

#include "analysis/model/site.h"

/* As tables by function and line show it: a call into MPI, or one counted by --calls, under the
 * callee's name on the caller's line; a probe's site outside the system's headers. */
lp_site lp_charged_site(lp_site site, lp_needs needs);

/* The same, and further to the user's own code: out of what is inlined from libraries' headers,
 * and from within a language's runtime to the function that was called, on its caller's line. */
lp_site lp_own_site(lp_site site, lp_needs needs);

/* That for a frame of a stack, which keeps its place in it. */
lp_site lp_own_caller(lp_site site);

/* A probe's site in short: "file.c:41", or else its function and module. */
lp_cell lp_charged_place_name(lp_code *code, uint64_t offset);
