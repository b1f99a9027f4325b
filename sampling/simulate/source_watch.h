/* Guards the sources of a simulated program against edits. No samples tell of its binaries until it
 * has ended, so they are taken from its mappings. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct lp_source_watch lp_source_watch;

lp_source_watch *lp_source_watch_new(const char *files_dir);

/* Looks for edits a last time. */
void lp_source_watch_free(lp_source_watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_source_watch, lp_source_watch_free)

/* Adds the user's binaries that the process has mapped by now. This may start a thread. */
void lp_source_watch_add(lp_source_watch *watch, pid_t pid);
