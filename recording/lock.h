/* A turn at a decision about files that takes an instant. The lock is a folder, since making one is
 * atomic on every file system, also on those of clusters that have no locks. */
#pragma once

#include <glib.h>

typedef struct lp_lock lp_lock;

/* Waits for the turn. NULL, with which the caller goes ahead all the same, if the lock cannot be
 * made or once `is_decided`, which may be NULL, says that no turn is needed any more. */
lp_lock *lp_lock_take(const char *path, gboolean (*is_decided)(const void *data), const void *data);

void lp_lock_release(lp_lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_lock, lp_lock_release)
