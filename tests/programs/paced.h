/* Keeps a program from filling the rings of the recorder that started it. */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static inline int parent_sleeps(void)
{
    char path[32], status[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", getppid());
    int fd = open(path, O_RDONLY);
    if (fd < 0 || read(fd, status, sizeof status - 1) <= 0)
        _exit(2);
    close(fd);
    return strstr(status, ") S ") != NULL;
}

/* A ring holds some 4,000 samples, and wakes the recorder when an eighth of it is full. So once the
 * recorder sleeps again, a thousand more fit, however little CPU time it gets. */
static inline void wait_for_recorder(void)
{
    while (!parent_sleeps())
        usleep(500);
}
