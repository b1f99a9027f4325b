/* Gives each thread of the program a timer, from its start to its end. */
#include "probes/timer/maps.h"
#include "probes/timer/queue.h"
#include "probes/timer/sample.h"
#include "probes/timer/signal.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* The C library's function. It is looked up once, since dlsym takes the loader's lock. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic next;                                                                 \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, #name);                                                        \
        (__typeof__(name) *)next;                                                                  \
    })

/* A signal takes kilobytes of stack, which a coroutine or a deep recursion may not have. So each
 * thread gets another for signals; the program's own handlers with SA_ONSTACK use it too. */
enum { GUARD_BYTES = 64 << 10, SIGNAL_STACK_BYTES = 256 << 10 };

typedef struct {
    char guard[GUARD_BYTES];
    char signal_stack[SIGNAL_STACK_BYTES];
    void *(*routine)(void *);
    int (*c11_routine)(void *);
    void *argument;
    bool is_timed;
    lp_thread_timer timer;
} thread_area;

static __thread thread_area *own_area;
static pthread_key_t area_key;
static pid_t own_pid;

static void on_timer(const ucontext_t *context)
{
    if (own_area)
        lp_timer_sample(&own_area->timer, context);
}

static thread_area *map_area(void)
{
    thread_area *area = mmap(NULL, sizeof *area, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area == MAP_FAILED) {
        lp_queue->untimed_threads++;
        return NULL;
    }

    mprotect(area->guard, sizeof area->guard, PROT_NONE);
    return area;
}

static void announce(lp_timer_kind kind, pid_t parent_pid)
{
    lp_draft draft = lp_queue_draft(kind, LP_TIMER_NAME_BYTES);
    if (!draft.message)
        return;

    draft.message->parent_pid = parent_pid;
    syscall(SYS_prctl, PR_GET_NAME, draft.message->data);
    lp_queue_send(draft);
}

static void start_timer(thread_area *area)
{
    area->is_timed = lp_timer_start(&area->timer);
    if (!area->is_timed)
        lp_queue->untimed_threads++;
}

static void begin_thread(thread_area *area)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = area->signal_stack, .ss_size = SIGNAL_STACK_BYTES}, NULL);

    own_area = area;
    pthread_setspecific(area_key, area);
    start_timer(area);
}

static void end_thread(void *data)
{
    thread_area *area = data;
    if (area->is_timed) {
        lp_timer_stop(&area->timer);
        lp_timer_settle(&area->timer);
    }
    own_area = NULL;
    announce(LP_TIMER_EXIT, 0);

    stack_t stack;
    bool has_our_stack = sigaltstack(NULL, &stack) == 0 && stack.ss_sp == area->signal_stack;
    if (!has_our_stack || sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        munmap(area, sizeof *area);
}

/* Timers are not inherited. */
static void begin_child(void)
{
    int saved = errno;
    pid_t parent_pid = own_pid;
    own_pid = getpid();
    announce(LP_TIMER_FORK, parent_pid);

    if (own_area) {
        start_timer(own_area);
    } else {
        thread_area *area = map_area();
        if (area)
            begin_thread(area);
    }
    errno = saved;
}

/* Probes book addresses that no sample may fall near, and the recorder must be able to name them.
 */
static void send_maps_if_wanted(void)
{
    char scratch[LP_TIMER_MAPS_BYTES];
    if (lp_queue && lp_queue->wants_all_maps)
        lp_maps_send(scratch);
}

static void begin_process(void)
{
    if (!lp_queue_open())
        return;

    own_pid = getpid();
    if (!lp_signal_install(on_timer) || pthread_key_create(&area_key, end_thread) != 0 ||
        pthread_atfork(NULL, NULL, begin_child) != 0) {
        lp_queue = NULL;
        return;
    }

    announce(LP_TIMER_EXEC, getppid());
    send_maps_if_wanted();
    thread_area *area = map_area();
    if (area)
        begin_thread(area);
}

/* The constructors of other libraries run before this one, and may start threads or probes. */
__attribute__((constructor)) EXPORTED void lastprof_begin_timers(void)
{
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_begun))
        return;

    int saved = errno;
    begin_process();
    errno = saved;
}

static bool is_sampling(void)
{
    lastprof_begin_timers();
    return lp_queue != NULL;
}

/* The timer goes on, for the destructors of other libraries. The child of a bare clone or of vfork
 * has its parent's area. */
__attribute__((destructor)) static void on_unload(void)
{
    if (own_area && own_area->is_timed && own_pid == getpid())
        lp_timer_settle(&own_area->timer);
    send_maps_if_wanted();
}

static void begin_new_thread(thread_area *area)
{
    announce(LP_TIMER_FORK, own_pid);
    begin_thread(area);
}

/* These two end in tail calls, so they leave no frame in the thread's stacks. */
static void *run_thread(void *data)
{
    thread_area *area = data;
    begin_new_thread(area);
    return area->routine(area->argument);
}

static int run_c11_thread(void *data)
{
    thread_area *area = data;
    begin_new_thread(area);
    return area->c11_routine(area->argument);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument)
{
    thread_area *area = is_sampling() ? map_area() : NULL;
    if (!area)
        return NEXT(pthread_create)(thread, attributes, routine, argument);

    area->routine = routine;
    area->argument = argument;
    int failure = NEXT(pthread_create)(thread, attributes, run_thread, area);
    if (failure)
        munmap(area, sizeof *area);
    return failure;
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    thread_area *area = is_sampling() ? map_area() : NULL;
    if (!area)
        return NEXT(thrd_create)(thread, routine, argument);

    area->c11_routine = routine;
    area->argument = argument;
    int result = NEXT(thrd_create)(thread, run_c11_thread, area);
    if (result != thrd_success)
        munmap(area, sizeof *area);
    return result;
}

/* Since glibc 2.34, the first call installs a handler for our signal, which ignores the timers. */
EXPORTED int pthread_cancel(pthread_t thread)
{
    int failure = NEXT(pthread_cancel)(thread);
    if (is_sampling())
        lp_signal_install(on_timer);
    return failure;
}

/* Other code may come to the same addresses. */
EXPORTED int dlclose(void *handle)
{
    send_maps_if_wanted();
    int failure = NEXT(dlclose)(handle);
    lp_maps_forget();
    if (lp_queue && lp_queue->wants_all_maps)
        announce(LP_TIMER_UNMAP, 0);
    return failure;
}
