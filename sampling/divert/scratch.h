/* A simulation's private folder: for Callgrind's counts, and for what the program writes. */
#pragma once

#include <glib.h>

typedef struct {
    char *dir; /* absolute, and without links */
    GPid janitor;
    int lifeline;
} lp_scratch;

/* Makes one in `parent_dir`. It is removed when it is closed, or when this process dies. */
lp_scratch *lp_scratch_open(const char *parent_dir, GError **error);
void lp_scratch_close(lp_scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_scratch, lp_scratch_close)

/* Removes one entry of the folder, with all that is in it. */
void lp_scratch_remove(const char *dir, const char *name);

/* Any process of the simulation may say why its counts are of no use. The first cause stays. */
void lp_scratch_fail(const char *dir, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* That cause, or NULL. */
char *lp_scratch_failure(const char *dir);

/* Hands a signal that has come during the simulation on to every native run; 0 if there is none. */
void lp_scratch_leave_signal(const char *dir, int number);
int lp_scratch_signal(const char *dir);
