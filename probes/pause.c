#include "probes/pause.h"

#include "probes/counters.h"
#include "probes/lastprof.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PATIENCE_NS = 900000000 };

/* Twice the time spent in pauses; during one, twice the clock's reading, plus 1. */
static _Atomic uint64_t clock_state;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static lp_board *paused_board; /* if this process began a pause that lasts */
static struct rusage paused_at[2];
static bool unanswered;

uint64_t lp_unpaused_ns(uint64_t now_ns)
{
    uint64_t state = atomic_load_explicit(&clock_state, memory_order_relaxed);
    return state & 1 ? state / 2 : now_ns - state / 2;
}

bool lp_is_paused(void)
{
    return atomic_load_explicit(&clock_state, memory_order_relaxed) & 1;
}

static uint64_t between_ns(struct timeval from, struct timeval to)
{
    return (to.tv_sec - from.tv_sec) * INT64_C(1000000000) + (to.tv_usec - from.tv_usec) * 1000;
}

/* Books the CPU time since the pause began, and notes the present one. */
static void book_usage(void)
{
    for (int i = 0; i < 2; i++) {
        struct rusage before = paused_at[i];
        getrusage(i ? RUSAGE_CHILDREN : RUSAGE_SELF, &paused_at[i]);
        if (paused_board) {
            paused_board->paused_user_ns += between_ns(before.ru_utime, paused_at[i].ru_utime);
            paused_board->paused_system_ns += between_ns(before.ru_stime, paused_at[i].ru_stime);
        }
    }
}

__attribute__((destructor)) static void book_last_pause(void)
{
    if (paused_board)
        book_usage();
}

/* A recorder that is stopped or dead is waited for only once. */
static void ask_recorder(lp_board *board, bool paused)
{
    unanswered = unanswered && board->answered != board->requests;
    board->paused = paused;
    uint32_t request = ++board->requests;
    if (!unanswered)
        lp_wake_recorder(board);
    uint64_t due_ns = lp_probe_now_ns() + PATIENCE_NS;
    for (uint32_t answer; !unanswered && (int32_t)((answer = board->answered) - request) < 0;) {
        uint64_t now_ns = lp_probe_now_ns();
        unanswered = now_ns >= due_ns;
        if (!unanswered)
            syscall(SYS_futex, &board->answered, FUTEX_WAIT, answer,
                    &(struct timespec){.tv_nsec = (long)(due_ns - now_ns)}, NULL, 0);
    }
    if (unanswered)
        board->problems |= LP_PROBLEM_NO_ANSWER;
}

static void switch_process(lp_board *board, bool paused)
{
    if (paused == lp_is_paused())
        return;
    book_usage();
    paused_board = paused ? board : NULL;
    if (board->regions == LP_REGIONS_COUNTED)
        lp_thread_counters_enable(!paused);
    uint64_t now_ns = lp_probe_now_ns(), reading_ns = lp_unpaused_ns(now_ns);
    clock_state = paused ? 2 * reading_ns + 1 : 2 * (now_ns - reading_ns);
}

static void after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
    paused_board = NULL;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork);
}

static void set_paused(bool paused)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (atomic_load_explicit(&lp_is_alone, memory_order_relaxed))
        return;
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    lp_board *board = lp_find_board();
    if (board) {
        pthread_once(&once, watch_forks);
        pthread_mutex_lock(&lock);
        /* The wait for the recorder falls within the pause. */
        if (paused)
            switch_process(board, true);
        if (board->paused != paused)
            ask_recorder(board, paused);
        if (!paused)
            switch_process(board, false);
        pthread_mutex_unlock(&lock);
    }
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void lastprof_pause(void)
{
    set_paused(true);
}

void lastprof_resume(void)
{
    set_paused(false);
}

void lastprof_pause_(void) __attribute__((alias("lastprof_pause")));
void lastprof_resume_(void) __attribute__((alias("lastprof_resume")));
