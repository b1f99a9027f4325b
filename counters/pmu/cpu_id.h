/* A CPU's ID, as Linux's tables of events spell it: "GenuineIntel-6-CF-2" is the vendor, family,
 * model and stepping, and "0x410fd4f0" is an Arm core's MIDR. */
#pragma once

#include <glib.h>

/* From the files of /sys and /proc under `root`, which is "/" but in tests. NULL if they do not
 * say. */
char *lp_cpu_id_read(const char *root, unsigned cpu);

/* An ID that a user typed, without spaces and leading zeros; NULL if it has neither form. */
char *lp_cpu_id_parse(const char *text);
