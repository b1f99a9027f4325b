/* Where agents write to the recorder; sampling/agents.h has the lines. */
#pragma once

#define LP_MESSAGES_NAME "lastprof-messages"

/* Holds "stacks" or "flat", a colon, and the path /proc/PID/fd/N. An agent opens that for each
 * message, since the program may close any descriptor, and checks first that it still links to the
 * name above, since the recorder may have died. */
#define LP_MESSAGES_VARIABLE "LASTPROF_AGENT"
