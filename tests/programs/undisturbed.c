/* undisturbed CASE MS: works for about MS in `work` while it does what a sampler's signal could
 * disturb. Prints how many calls were interrupted, and how many signals it has seen. */
#include "work.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

static long work_ms, interrupted;
static volatile long signals;

APART void work(long ms)
{
    BURN_MS(ms);
}

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void ignore_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    (void)context;
}

static void handle_all(void (*handler)(int))
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
}

static void check(int result)
{
    interrupted += result < 0 && errno == EINTR;
}

/* None of these calls is restarted after a handler. */
static void sleeps(void)
{
    int epoll = epoll_create1(0);
    sigset_t none;
    sigemptyset(&none);
    const struct timespec moment = {0, 1000};

    handle_all(count_signal);
    REPEAT_MS(work_ms, {
        RETIRE(100000);
        check(nanosleep(&moment, NULL));
        check(ppoll(NULL, 0, &moment, &none));
        check(sigtimedwait(&none, NULL, &moment));
        check(epoll_wait(epoll, &(struct epoll_event){0}, 1, 0));
    });
    work(work_ms);
}

static void blocks(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    int fd = signalfd(-1, &all, SFD_NONBLOCK);

    work(work_ms);
    signals += read(fd, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) > 0;
    signals += sigtimedwait(&all, NULL, &(struct timespec){0}) > 0;
}

/* As a daemon does. */
static void resets(void)
{
    handle_all(SIG_DFL);
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    work(work_ms);
}

/* As gprof does. A signal that it lacks counts as an interruption. */
static void profiles_itself(void)
{
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, 1000}}, NULL);
    work(work_ms);
    interrupted += signals != 1;
    signals = 0;
}

/* Its signal comes at the very ticks that a sampler's does. */
static void times_itself(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    timer_t timer;
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = ignore_signal, .sa_flags = SA_SIGINFO},
              NULL);
    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 1000}, {0, 1000}}, NULL);
    work(work_ms);
}

static void clean_up(void *flag)
{
    *(int *)flag = 1;
}

static void *sleep_for_ever(void *flag)
{
    pthread_cleanup_push(clean_up, flag);
    pause();
    pthread_cleanup_pop(0);
    return NULL;
}

/* The C library does this with a signal. */
static void cancels(void)
{
    for (int round = 0; round < 2; round++) {
        pthread_t thread;
        int cleaned = 0;
        void *result = NULL;
        pthread_create(&thread, NULL, sleep_for_ever, &cleaned);
        work(work_ms / 2);
        pthread_cancel(thread);
        pthread_join(thread, &result);
        interrupted += !cleaned || result != PTHREAD_CANCELED;
    }
}

static void work_all(void)
{
    work(work_ms);
}

/* On a stack that has no room for a signal's frame, above a page that cannot be written. */
static void coroutine(void)
{
    enum { ROOM_BYTES = 512 };
    long page = sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, page, PROT_NONE);
    thread_ns(); /* binding a symbol takes more stack than that */

    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = memory + page, .ss_size = ROOM_BYTES};
    inner.uc_link = &outer;
    makecontext(&inner, work_all, 0);
    swapcontext(&outer, &inner);
}

static int work_and_answer(void *unused)
{
    (void)unused;
    work(work_ms);
    return -7;
}

static void c11_thread(void)
{
    thrd_t thread;
    int answer = 0;
    thrd_create(&thread, work_and_answer, NULL);
    thrd_join(thread, &answer);
    interrupted += answer != -7;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"sleeps", sleeps},      {"blocks", blocks},
        {"resets", resets},      {"profiles", profiles_itself},
        {"cancels", cancels},    {"coroutine", coroutine},
        {"times", times_itself}, {"c11", c11_thread},
    };

    work_ms = argument(argc, argv, 2);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    printf("%ld interrupted, %ld signals\n", interrupted, signals);
    return 0;
}
