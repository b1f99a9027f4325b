#include "probes/agents/perf_map.h"

#include "probes/agents/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MARK_BYTES = sizeof LP_PERF_MAP_MARK - 1 };

/* Of the program that this process ran before, or of a run whose recorder was killed. */
static bool is_leftover(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;

    struct stat file;
    char start[MARK_BYTES];
    bool is_marked = fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == geteuid() &&
                     read(fd, start, MARK_BYTES) == MARK_BYTES &&
                     memcmp(start, LP_PERF_MAP_MARK, MARK_BYTES) == 0;
    close(fd);
    return is_marked;
}

static int create_marked(const char *path)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0 || write(fd, LP_PERF_MAP_MARK, MARK_BYTES) == MARK_BYTES)
        return fd;

    close(fd);
    unlink(path);
    errno = ENOSPC;
    return -1;
}

int lp_agent_create_map(const char *runtime)
{
    if (!lp_agent_say("map %d", getpid()))
        return -1;

    char path[64];
    snprintf(path, sizeof path, LP_PERF_MAP_PATH, getpid());
    if (is_leftover(path))
        unlink(path);

    int fd = create_marked(path);
    if (fd < 0)
        lp_agent_say(
            "note unnamed warning %s functions are not named, since %s could not be made: %s.",
            runtime, path, strerror(errno));
    return fd;
}
