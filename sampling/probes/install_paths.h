/* The files that lastprof has programs load. */
#pragma once

/* The absolute path of one, in the installation or the build folder; NULL if it is in neither. */
char *lp_private_path(const char *name);
