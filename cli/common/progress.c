#include "cli/common/progress.h"

#include <stdio.h>
#include <unistd.h>

#define ERASE "\r\033[K"

enum { FIRST_US = G_USEC_PER_SEC, NEXT_US = G_USEC_PER_SEC / 4 };

/* There is one terminal. */
static struct {
    GThread *thread;
    GAsyncQueue *stop;
    const char *doing;
    lp_meter meter;
} line;

static void *draw(void *unused)
{
    gint64 start_us = g_get_monotonic_time();
    gboolean is_drawn = FALSE;
    for (; !g_async_queue_timeout_pop(line.stop, is_drawn ? NEXT_US : FIRST_US); is_drawn = TRUE) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, ERASE "lastprof: %s, %d s",
                        (const char *)g_atomic_pointer_get(&line.doing),
                        (int)((g_get_monotonic_time() - start_us) / G_USEC_PER_SEC));
        int files = g_atomic_int_get(&line.meter.files), done = g_atomic_int_get(&line.meter.done);
        if (files > 1 && done % files)
            g_string_append_printf(text, " (pass %d, file %d of %d)", done / files + 1,
                                   done % files, files);
        fputs(text->str, stderr);
    }
    if (is_drawn)
        fputs(ERASE, stderr);
    return unused;
}

void lp_progress_begin(const char *doing, lp_question *question)
{
    g_atomic_pointer_set(&line.doing, doing);
    if (question) {
        g_atomic_int_set(&line.meter.files, (int)question->profile->parts->len);
        g_atomic_int_set(&line.meter.done, 0);
        question->meter = &line.meter;
    }
    /* In a background job the line would get in the way of whatever else is there. */
    if (line.thread || tcgetpgrp(STDERR_FILENO) != getpgrp() ||
        g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    line.stop = line.stop ? line.stop : g_async_queue_new();
    line.thread = g_thread_try_new("progress", draw, NULL, NULL);
}

void lp_progress_end(void)
{
    if (!line.thread)
        return;
    g_async_queue_push(line.stop, &line);
    g_thread_join(g_steal_pointer(&line.thread));
}
