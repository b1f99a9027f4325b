#include "sampling/base/child.h"

#include "sampling/base/descriptors.h"
#include "topology/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const lp_child_task *tasks;
    unsigned count;
    int to;
} errand;

static gboolean is_needed(int fd, const void *data)
{
    const errand *e = data;
    for (unsigned i = 0; i < e->count; i++)
        if (fd == e->tasks[i].fd)
            return TRUE;
    return fd == e->to;
}

static G_GNUC_NORETURN void be_child(const errand *e, lp_child_work *work)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    lp_close_descriptors(is_needed, e);

    FILE *answer = fdopen(e->to, "w");
    for (unsigned i = 0; answer && i < e->count; i++) {
        g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", e->tasks[i].fd);
        work(path, answer, e->tasks[i].data);
        fflush(answer);
    }
    _exit(0);
}

typedef enum { ANSWERED, STOPPED, STUCK } outcome;

/* A lock that another thread held at the fork, such as an allocator's, stays locked in the child.
 * Nothing else puts it to sleep for long: a wait for the disk has another state. */
static outcome read_all(int from, pid_t child, gboolean may_give_up, GString *into, const int *stop)
{
    enum { PATIENCE_MS = 10, MOST_NAPS = 2 };

    for (unsigned naps = 0; !g_atomic_int_get(stop);) {
        if (poll(&(struct pollfd){from, POLLIN, 0}, 1, PATIENCE_MS) <= 0) {
            naps = lp_process_stat_of(child).state == 'S' ? naps + 1 : 0;
            if (may_give_up && naps == MOST_NAPS)
                return STUCK;
            continue;
        }

        char block[4096];
        ssize_t count = read(from, block, sizeof block);
        if (count <= 0)
            return count == 0 ? ANSWERED : STOPPED;
        g_string_append_len(into, block, count);
        naps = 0;
    }
    return STOPPED;
}

GString *lp_ask_child(int fd, lp_child_work *work, const void *data, const int *stop)
{
    return lp_ask_child_in_turn(&(lp_child_task){fd, data}, 1, work, stop);
}

GString *lp_ask_child_in_turn(const lp_child_task *tasks, unsigned count, lp_child_work *work,
                              const int *stop)
{
    enum { ATTEMPTS = 5 };
    GString *answer = g_string_new(NULL);
    outcome result = STUCK;

    for (unsigned attempt = 1; result == STUCK; attempt++) {
        int ends[2];
        g_string_truncate(answer, 0);
        if (pipe2(ends, O_CLOEXEC) < 0)
            break;

        pid_t child = fork();
        if (child == 0)
            be_child(&(errand){tasks, count, ends[1]}, work);
        close(ends[1]);

        result = child < 0 ? STOPPED : read_all(ends[0], child, attempt < ATTEMPTS, answer, stop);
        if (child > 0 && result != ANSWERED)
            kill(child, SIGKILL);
        if (child > 0)
            waitpid(child, NULL, 0);
        close(ends[0]);
    }
    return answer;
}
