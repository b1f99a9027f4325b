#include "probes/channel.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { MAX_ANCESTORS = 64, MAX_DESCRIPTORS = 4096, PATH_BYTES = 64 };

atomic_bool lp_is_alone;

static lp_board *found_board;
static char channel_path[2 * PATH_BYTES];

void lp_visit_descriptors(const char *dir, bool (*visit)(int dir_fd, const char *name, void *data),
                          void *data)
{
    DIR *all = opendir(dir);
    if (!all)
        return;
    for (const struct dirent *one; (one = readdir(all));)
        if (one->d_name[0] != '.' && visit(dirfd(all), one->d_name, data))
            break;
    closedir(all);
}

bool lp_links_to(int dir_fd, const char *name, const char *target)
{
    char link[PATH_BYTES];
    ssize_t length = readlinkat(dir_fd, name, link, sizeof link);
    return length == (ssize_t)strlen(target) && memcmp(link, target, length) == 0;
}

static bool try_descriptor(int dir_fd, const char *name, void *dir)
{
    long number = strtol(name, NULL, 10);
    if (lp_links_to(dir_fd, name, "/memfd:" LP_CHANNEL_NAME " (deleted)"))
        snprintf(channel_path, sizeof channel_path, "%s/%ld", (const char *)dir, number);
    return *channel_path || number >= MAX_DESCRIPTORS;
}

static long parent_of(long pid)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%ld/stat", pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    /* "PID (NAME) STATE PARENT", where the name may hold anything. */
    text[length < 0 ? 0 : length] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end && strlen(name_end) > 3 ? strtol(name_end + 3, NULL, 10) : 0;
}

static lp_board *search(void)
{
    /* The board names a library to load, so it must not come from a user with fewer rights. */
    long pid = getauxval(AT_SECURE) ? 0 : getppid();
    for (int i = 0; pid > 0 && i < MAX_ANCESTORS; i++, pid = parent_of(pid)) {
        char dir[PATH_BYTES];
        snprintf(dir, sizeof dir, "/proc/%ld/fd", pid);
        lp_visit_descriptors(dir, try_descriptor, dir);
        if (*channel_path)
            break;
    }
    return *channel_path ? lp_map_board(channel_path, 0) : NULL;
}

static void search_once(void)
{
    found_board = search();
    lp_is_alone = !found_board;
}

lp_board *lp_find_board(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, search_once);
    return found_board;
}
