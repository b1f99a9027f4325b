/* One copy of each text, for as long as the process lives. g_intern_string would leak its whole
 * table for every 2,048 texts, which is quadratic. */
#pragma once

/* Equal texts give the same address, from any thread. NULL gives NULL. */
const char *lp_intern_text(const char *text);
