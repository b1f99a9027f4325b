/* How the launches of a followed script find their recorder: a file in its memory, which they open
 * through /proc. It says how to start a rank's recorder, and each launch adds its command. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct lp_launch_log lp_launch_log;

/* NULL if it cannot be made. */
lp_launch_log *lp_launch_log_new(char *const *recorder);
void lp_launch_log_free(lp_launch_log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_launch_log, lp_launch_log_free)

/* What lp_launch_log_enter needs to find it. */
const char *lp_launch_log_address(const lp_launch_log *log);

/* The command that this process has entered, once; or NULL. */
char *lp_launch_log_take(lp_launch_log *log, pid_t pid);

/* Adds the calling process. Returns the words of a rank's recorder, and the launch's number from 1;
 * NULL if the log's owner has ended or is on another host. */
char **lp_launch_log_enter(const char *address, const char *command, unsigned *number);
