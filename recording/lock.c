#include "recording/lock.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* A lock that is held for this long was left by a process that was killed. */
enum { PATIENCE_US = 5 * G_USEC_PER_SEC };
enum { LONGEST_PAUSE_US = 200000 };

struct lp_lock {
    char *path;
};

static lp_lock *held(const char *path)
{
    lp_lock *lock = g_new(lp_lock, 1);
    lock->path = g_strdup(path);
    return lock;
}

lp_lock *lp_lock_take(const char *path, gboolean (*is_decided)(const void *data), const void *data)
{
    gint64 deadline_us = g_get_monotonic_time() + PATIENCE_US;
    for (gulong pause_us = 1000;; pause_us = MIN(2 * pause_us, LONGEST_PAUSE_US)) {
        if (is_decided && is_decided(data))
            return NULL;
        if (mkdir(path, 0700) == 0)
            return held(path);
        if (errno != EEXIST)
            return NULL;
        if (g_get_monotonic_time() > deadline_us)
            return held(path);

        /* At random, so that those who came together do not come back together. */
        g_usleep(g_random_int_range((gint32)pause_us / 2, (gint32)pause_us));
    }
}

void lp_lock_release(lp_lock *lock)
{
    rmdir(lock->path);
    g_free(lock->path);
    g_free(lock);
}
