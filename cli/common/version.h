#pragma once

/* On stdout: lastprof's version, then each library's and the file that it was loaded from. */
void lp_version_print(void);
