/* The reports of lastprof 0.1.0 have no manifest, so their files are known by what is in them. */
#pragma once

#include "plots/files/manifest.h"

/* Those of one set, as in plots/files/manifest.h, that show no sign of a later change. */
lp_checksums *lp_unlisted_files(const char *dir, const char *set);
