#pragma once

/* On stdout: lastprof's version, then each library's and the file that it was loaded from. */
void lp_version_print(void);

/* A line for each library: its name, its version and its file. */
char *lp_version_libraries(void);
