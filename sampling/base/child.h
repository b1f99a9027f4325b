/* Work on a mapped file, in a process of its own. Its memory is given back whole, it can be ended
 * at any time, and the SIGBUS of a file that shrinks does not reach the recorder. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* `path` leads to the file. */
typedef void lp_child_work(const char *path, FILE *answer, const void *data);

/* What the child has written, which may be nothing or only a part. It ends the child as soon as
 * another thread sets `stop`. The work may be begun several times. */
GString *lp_ask_child(int fd, lp_child_work *work, const void *data, const int *stop);

typedef struct {
    int fd;
    const void *data;
} lp_child_task;

/* The same for several files, on which one child works in turn. */
GString *lp_ask_child_in_turn(const lp_child_task *tasks, unsigned count, lp_child_work *work,
                              const int *stop);
