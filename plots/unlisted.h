/* The reports of lastprof 0.1.0 have no manifest, so their files are known by what is in them. */
#pragma once

#include "plots/manifest.h"

/* Those of one set, as in plots/manifest.h, that show no sign of a later change. */
lp_checksums *lp_unlisted_files(const char *dir, const char *set);
