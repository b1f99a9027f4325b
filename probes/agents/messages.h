/* Where agents write to the recorder; sampling/probes/agents.h has the lines. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define LP_MESSAGES_NAME "lastprof-messages"

/* Holds "stacks" or "flat", a colon, and the path /proc/PID/fd/N. An agent opens that for each
 * message, since the program may close any descriptor, and checks first that it still links to the
 * name above, since the recorder may have died. */
#define LP_MESSAGES_VARIABLE "LASTPROF_AGENT"

/* Sends one line, and keeps errno. False if no recorder listens. */
bool lp_agent_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Collections of this process, the last of which ended then in that thread. */
typedef struct {
    uint64_t tid, end_ns, count, length_ns;
} lp_pauses;

void lp_agent_tell_pauses(const lp_pauses *pauses);
