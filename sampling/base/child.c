#include "sampling/base/child.h"

#include "sampling/base/descriptors.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static gboolean is_one_of_two(int fd, const void *pair)
{
    return fd == ((const int *)pair)[0] || fd == ((const int *)pair)[1];
}

static G_GNUC_NORETURN void be_child(int fd, int to, lp_child_work *work, const void *data)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    lp_close_descriptors(is_one_of_two, (int[]){fd, to});

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    FILE *answer = fdopen(to, "w");
    if (answer) {
        work(path, answer, data);
        fflush(answer);
    }
    _exit(0);
}

/* Returns whether it has come to the end. */
static gboolean read_all(int from, GString *into, const int *stop)
{
    enum { PATIENCE_MS = 10 };
    while (!g_atomic_int_get(stop)) {
        if (poll(&(struct pollfd){from, POLLIN, 0}, 1, PATIENCE_MS) <= 0)
            continue;

        char block[4096];
        ssize_t count = read(from, block, sizeof block);
        if (count <= 0)
            return count == 0;
        g_string_append_len(into, block, count);
    }
    return FALSE;
}

GString *lp_ask_child(int fd, lp_child_work *work, const void *data, const int *stop)
{
    GString *answer = g_string_new(NULL);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return answer;

    pid_t child = fork();
    if (child == 0)
        be_child(fd, ends[1], work, data);
    close(ends[1]);

    if (child > 0 && !read_all(ends[0], answer, stop))
        kill(child, SIGKILL);
    if (child > 0)
        waitpid(child, NULL, 0);
    close(ends[0]);
    return answer;
}
