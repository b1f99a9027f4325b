/* What --follow adds to a script's environment besides its library, and how a launcher gets from
 * probes/follow/ to lastprof. */
#pragma once

#define LP_FOLLOW_LIBRARY "liblastprof-follow.so"

/* The path of lastprof. */
#define LP_FOLLOWER_VARIABLE "LASTPROF_FOLLOWER"

/* As in sampling/process/launch_log.h. */
#define LP_LAUNCH_LOG_VARIABLE "LASTPROF_LAUNCH_LOG"

/* lastprof's first argument. Then come the launcher's path and all its words. */
#define LP_FOLLOW_WORD "--follow-launch"
