#include "calls.h"

#include "admission.h"
#include "clocks.h"
#include "rotation.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 1 << 14 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static event *all;
static event *_Atomic by_descriptor[MOST_DESCRIPTORS];

static event *event_of(int fd)
{
    return fd >= 0 && fd < MOST_DESCRIPTORS ? by_descriptor[fd] : NULL;
}

bool is_event(int fd)
{
    return event_of(fd) != NULL;
}

bool find_attr(uint64_t id, struct perf_event_attr *attr)
{
    pthread_mutex_lock(&lock);
    const event *e = all;
    while (e && e->id != id)
        e = e->next;
    if (e)
        *attr = e->attr;
    pthread_mutex_unlock(&lock);
    return e != NULL;
}

/* A child that closes its copies of the descriptors changes nothing on the counters. */
static void reschedule(const event *changed)
{
    if (changed->opener != getpid())
        return;

    for (event *e = all; e; e = e->next) {
        bool is_affected = e->core && e->task == changed->task;
        if (!is_affected || !e->is_enabled || !e->leader->is_enabled)
            continue;

        set_share(e, share_of(e, all));
        /* merge_sched_in puts such a group into PERF_EVENT_STATE_ERROR. */
        e->is_stuck = e->attr.pinned && e->share == 0;
    }
}

static int add_event(event *added, pid_t pid, int group_fd, unsigned long flags)
{
    if (!added->leader)
        return EBADF;

    int error = added->attr.type == PERF_TYPE_SOFTWARE ? 0 : admit(added, all);
    if (!error)
        error = open_clock(added, pid, group_fd, flags);
    if (error)
        return error;
    if (added->fd >= MOST_DESCRIPTORS)
        abort();

    event **end = &all;
    while (*end)
        end = &(*end)->next;
    *end = added;
    by_descriptor[added->fd] = added;
    reschedule(added);
    return 0;
}

static long open_event(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
                       unsigned long flags)
{
    event *added = malloc(sizeof *added);
    *added = (event){.leader = group_fd < 0 ? added : event_of(group_fd),
                     .cpu = cpu,
                     .task = pid ? pid : gettid(),
                     .opener = getpid(),
                     .is_enabled = !attr->disabled || attr->enable_on_exec,
                     .share = 1};

    /* perf_copy_attr: the caller may have been built with other headers. */
    size_t size = attr->size ? attr->size : PERF_ATTR_SIZE_VER0;
    memcpy(&added->attr, attr, size < sizeof *attr ? size : sizeof *attr);
    added->attr.size = sizeof *attr;

    pthread_mutex_lock(&lock);
    int error = add_event(added, pid, group_fd, flags);
    pthread_mutex_unlock(&lock);
    if (!error)
        return added->fd;

    free(added);
    errno = error;
    return -1;
}

/* perf_group_detach: the members of a closed leader go on alone. */
static void remove_event(event *removed)
{
    by_descriptor[removed->fd] = NULL;

    for (event **at = &all; *at;) {
        if ((*at)->leader == removed)
            (*at)->leader = *at;
        if (*at == removed)
            *at = removed->next;
        else
            at = &(*at)->next;
    }
    reschedule(removed);
    free(removed);
}

static void reset(event *e)
{
    double share = e->share;

    set_share(e, 0);
    e->settled_ns = 0;
    set_share(e, share);
}

/* _perf_ioctl */
static void control(event *target, unsigned long request, bool is_for_group)
{
    for (event *e = all; e; e = e->next) {
        if (e != target && !(is_for_group && e->leader == target->leader))
            continue;

        if (request == PERF_EVENT_IOC_RESET)
            reset(e);
        else
            e->is_enabled = request == PERF_EVENT_IOC_ENABLE;
    }
    reschedule(target);
}

/* The C library's own declarations have reserved names for the parameters.
 * NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORTED long syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    long a[6];
    for (int i = 0; i < 6; i++)
        a[i] = va_arg(list, long);
    va_end(list);

    if (number == SYS_perf_event_open)
        return open_event((void *)a[0], (pid_t)a[1], (int)a[2], (int)a[3], a[4]);
    return HIDDEN(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

EXPORTED ssize_t read(int fd, void *buffer, size_t size)
{
    if (!is_event(fd))
        return HIDDEN(read)(fd, buffer, size);

    pthread_mutex_lock(&lock);
    ssize_t bytes = read_event(event_of(fd), all, buffer, size);
    pthread_mutex_unlock(&lock);
    return bytes;
}

EXPORTED int ioctl(int fd, unsigned long request, ...)
{
    va_list list;
    va_start(list, request);
    unsigned long argument = va_arg(list, unsigned long);
    va_end(list);

    bool is_followed = request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE ||
                       request == PERF_EVENT_IOC_RESET;
    if (is_followed && is_event(fd)) {
        pthread_mutex_lock(&lock);
        control(event_of(fd), request, argument & PERF_IOC_FLAG_GROUP);
        pthread_mutex_unlock(&lock);
    }
    return HIDDEN(ioctl)(fd, request, argument);
}

EXPORTED int close(int fd)
{
    if (is_event(fd)) {
        pthread_mutex_lock(&lock);
        remove_event(event_of(fd));
        pthread_mutex_unlock(&lock);
    }
    return HIDDEN(close)(fd);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
