#include "probes/counters.h"

#include "probes/group.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PAPI_OK = 0, PAPI_NULL = -1, MAX_TRACKED_FD = 1 << 16 };

struct lp_thread_counters {
    int set;
    lp_event_group group; /* in its place, if it has any events */
};

static struct {
    int (*library_init)(int version);
    int (*thread_init)(unsigned long (*id)(void));
    int (*unregister_thread)(void);
    int (*create_eventset)(int *set);
    int (*add_named_event)(int set, const char *name);
    int (*start)(int set);
    int (*read)(int set, long long *values);
    int (*stop)(int set, long long *values);
    int (*state)(int set, int *state);
    int (*cleanup_eventset)(int set);
    int (*destroy_eventset)(int *set);
} papi;

/* Guards what follows, and PAPI's tables of events. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static lp_board *board_in_use;
static void *library;
static enum { UNTRIED, RUNNING, FAILED } progress;
static int set_count, highest_set;
static bool disabled;

/* PAPI can stop only the calling thread's counters, and leaves their descriptors open across exec.
 * So we find them, as the perf descriptors that appear while a set is made. */
static const lp_thread_counters *owners[MAX_TRACKED_FD];
static const lp_thread_counters the_program;
static int fd_end;

static bool claim_descriptor(int dir_fd, const char *name, void *owner)
{
    long fd = strtol(name, NULL, 10);
    if (fd >= MAX_TRACKED_FD || owners[fd] || !lp_links_to(dir_fd, name, "anon_inode:[perf_event]"))
        return false;
    owners[fd] = owner;
    fd_end = fd < fd_end ? fd_end : (int)fd + 1;
    if (owner != &the_program)
        fcntl((int)fd, F_SETFD, FD_CLOEXEC);
    return false;
}

static void claim_descriptors(const lp_thread_counters *owner)
{
    lp_visit_descriptors("/proc/self/fd", claim_descriptor, (void *)owner);
}

static void forget_descriptors(const lp_thread_counters *owner)
{
    for (int fd = 0; fd < fd_end; fd++)
        if (owners[fd] == owner)
            owners[fd] = NULL;
}

/* Of one owner, or of all. From the last, so that a group is whole when its leader starts. */
static void switch_descriptors(const lp_thread_counters *owner)
{
    for (int fd = fd_end; fd-- > 0;)
        if (owners[fd] && (!owner || owners[fd] == owner))
            ioctl(fd, disabled ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* The counters are the parent's, and PAPI_stop would stop them there. PAPI starts afresh when it is
 * initialised under another pid. */
static void after_fork(void)
{
    for (int fd = 0; fd < fd_end; fd++)
        if (owners[fd]) {
            close(fd);
            owners[fd] = NULL;
        }
    progress = progress == RUNNING ? UNTRIED : progress;
    set_count = 0;
    release_lock();
}

static void watch_forks(void)
{
    pthread_atfork(take_lock, release_lock, after_fork);
}

static void enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    take_lock();
}

static unsigned long thread_id(void)
{
    return (unsigned long)pthread_self();
}

#define LOAD(name) (*(void **)&papi.name = dlsym(library, "PAPI_" #name))

/* Returns the problem, or 0. */
static unsigned start_papi(const lp_board *board)
{
    /* PAPI runs one set in a thread, so ours would make the program's fail. */
    if (!library && (dlsym(RTLD_DEFAULT, "PAPI_library_init") ||
                     dlopen(board->papi_path, RTLD_LAZY | RTLD_NOLOAD)))
        return LP_PROBLEM_OWN_PAPI;
    library = library ? library : dlopen(board->papi_path, RTLD_NOW);
    bool started = library && LOAD(library_init) && LOAD(thread_init) && LOAD(unregister_thread) &&
                   LOAD(create_eventset) && LOAD(add_named_event) && LOAD(start) && LOAD(read) &&
                   LOAD(stop) && LOAD(state) && LOAD(cleanup_eventset) && LOAD(destroy_eventset) &&
                   papi.library_init((int)board->papi_version) == (int)board->papi_version &&
                   papi.thread_init(thread_id) == PAPI_OK;
    return started ? 0 : LP_PROBLEM_PAPI_FAILED;
}

static void destroy_set(lp_thread_counters *counters)
{
    if (counters->group.count) {
        lp_event_group_close(&counters->group);
        return;
    }
    papi.stop(counters->set, (long long[LP_MAX_REGION_EVENTS]){0});
    papi.cleanup_eventset(counters->set);
    papi.destroy_eventset(&counters->set);
    papi.unregister_thread();
}

static bool start_papi_set(const lp_board *board, int *set)
{
    bool started = papi.create_eventset(set) == PAPI_OK;
    for (unsigned i = 0; started && i < board->event_count && i < LP_MAX_REGION_EVENTS; i++)
        started = papi.add_named_event(*set, board->events[i]) == PAPI_OK;
    return started && papi.start(*set) == PAPI_OK;
}

static bool uses_papi(const lp_board *board)
{
    return board->papi_version > LP_OWN_TURNS;
}

static bool start_set(const lp_board *board, lp_thread_counters *counters)
{
    claim_descriptors(&the_program);
    *counters = (lp_thread_counters){.set = PAPI_NULL};
    bool started = uses_papi(board) ? start_papi_set(board, &counters->set)
                                    : lp_event_group_open(&counters->group, board);
    if (started) {
        claim_descriptors(counters);
        set_count++;
        highest_set = counters->set > highest_set ? counters->set : highest_set;
    } else {
        destroy_set(counters);
    }
    forget_descriptors(&the_program);
    if (started && disabled)
        switch_descriptors(counters);
    return started;
}

lp_thread_counters *lp_thread_counters_open(lp_board *board)
{
    enter();
    board_in_use = board;
    if (progress == UNTRIED) {
        unsigned problem = uses_papi(board) ? start_papi(board) : 0;
        board->problems |= problem;
        progress = problem ? FAILED : RUNNING;
    }
    lp_thread_counters *counters = progress == RUNNING ? malloc(sizeof *counters) : NULL;
    if (counters && !start_set(board, counters)) {
        board->problems |= LP_PROBLEM_PAPI_FAILED;
        free(counters);
        counters = NULL;
    }
    release_lock();
    return counters;
}

void lp_thread_counters_close(lp_thread_counters *counters)
{
    enter();
    destroy_set(counters);
    forget_descriptors(counters);
    set_count--;
    release_lock();
    free(counters);
}

bool lp_thread_counters_read(const lp_thread_counters *counters, long long *values)
{
    if (counters->group.count ? lp_event_group_read(&counters->group, values)
                              : papi.read(counters->set, values) == PAPI_OK)
        return true;
    board_in_use->problems |= LP_PROBLEM_PAPI_FAILED;
    return false;
}

void lp_thread_counters_enable(bool enabled)
{
    enter();
    disabled = !enabled;
    switch_descriptors(NULL);
    release_lock();
}

/* A program that loads PAPI after its first region gets our instance. Its sets give it away. */
__attribute__((destructor)) static void look_for_other_sets(void)
{
    if (!library || pthread_mutex_trylock(&lock) != 0)
        return;
    int found = 0;
    for (int set = 0; progress == RUNNING && set <= highest_set + 16; set++)
        found += papi.state(set, &(int){0}) == PAPI_OK;
    if (progress == RUNNING && found != set_count)
        board_in_use->problems |= LP_PROBLEM_SHARED_PAPI;
    release_lock();
}
