#include "probes/timer/sample.h"

#include "probes/timer/maps.h"
#include "probes/timer/queue.h"
#include "probes/timer/registers.h"
#include "probes/timer/signal.h"

#include <linux/perf_event.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The calling thread's clocks that go by the kernel's ticks: MAKE_THREAD_CPUCLOCK of its
 * posix-timers.h, for CPUCLOCK_PROF and CPUCLOCK_VIRT.
 *
 * The timer runs on the second, which moves only at a tick that finds the thread in user mode. So
 * its signal comes at once, and never into a system call, which would end with EINTR. */
enum { ALL_TICKS_CLOCK = -4, USER_TICKS_CLOCK = -3 };

static struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

bool lp_timer_start(lp_thread_timer *timer)
{
    timer->user_ticks_ns = lp_read_clock_ns(USER_TICKS_CLOCK);
    timer->all_ticks_ns = lp_read_clock_ns(ALL_TICKS_CLOCK);
    timer->exact_ns = lp_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    timer->owed_ns = timer->advanced_ns = 0;
    timer->has_fired = timer->has_last = timer->is_settling = false;

    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = LP_TIMER_SIGNAL};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    if (syscall(SYS_timer_create, USER_TICKS_CLOCK, &event, &timer->id) < 0)
        return false;

    /* Due between two ticks, so that a tick that is a little short still ends the period. */
    struct itimerspec times = {.it_interval = to_timespec(lp_queue->period_ns),
                               .it_value =
                                   to_timespec(lp_queue->period_ns - lp_queue->tick_ns / 2)};
    return syscall(SYS_timer_settime, timer->id, 0, &times, NULL) == 0;
}

void lp_timer_stop(const lp_thread_timer *timer)
{
    syscall(SYS_timer_delete, timer->id);
}

/* A thread that shares its CPU may meet far more ticks than its time is worth, or far fewer. So,
 * as in getrusage, the ticks only say which share of its exact time was in user mode. */
static int64_t take_user_ns(lp_thread_timer *timer)
{
    uint64_t user_ticks_ns = lp_read_clock_ns(USER_TICKS_CLOCK);
    uint64_t all_ticks_ns = lp_read_clock_ns(ALL_TICKS_CLOCK);
    uint64_t exact_ns = lp_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);

    double user_share = 1;
    if (all_ticks_ns > timer->all_ticks_ns)
        user_share = (double)(user_ticks_ns - timer->user_ticks_ns) /
                     (double)(all_ticks_ns - timer->all_ticks_ns);
    int64_t user_ns = (int64_t)(user_share * (double)(exact_ns - timer->exact_ns));

    timer->user_ticks_ns = user_ticks_ns;
    timer->all_ticks_ns = all_ticks_ns;
    timer->exact_ns = exact_ns;
    return user_ns;
}

/* How many periods a sample would stand for now; 0 if none is due. */
static uint64_t take_periods(lp_thread_timer *timer)
{
    int64_t period_ns = (int64_t)lp_queue->period_ns;
    timer->owed_ns += take_user_ns(timer);

    /* The first tick comes early, which makes up for the time after the last. */
    if (!timer->has_fired && timer->owed_ns < period_ns) {
        timer->advanced_ns = period_ns - timer->owed_ns;
        timer->owed_ns = period_ns;
    }
    timer->has_fired = true;

    int64_t periods = (timer->owed_ns + period_ns / 2) / period_ns;
    uint32_t least = lp_queue->least_periods;
    if (least == 0 || periods < least)
        return 0;

    timer->owed_ns -= periods * period_ns;
    return periods;
}

/* Returns how many bytes could be read. Through the kernel, since a stack ends anywhere. */
static size_t copy_memory(pid_t tid, void *to, uint64_t from, size_t bytes)
{
    struct iovec local = {to, bytes}, remote = {(void *)from, bytes};
    long copied = syscall(SYS_process_vm_readv, tid, &local, 1, &remote, 1, 0);
    return copied < 0 ? 0 : copied;
}

static void add_registers(lp_timer_message *sample, const ucontext_t *context)
{
    uint64_t *next = sample->data;
    for (unsigned number = 0; LP_TIMER_REGISTER_MASK >> number; number++)
        if (LP_TIMER_REGISTER_MASK >> number & 1)
            *next++ = lp_read_register(context, number);
}

static void add_stack(lp_timer_message *sample, const ucontext_t *context)
{
    size_t copied = copy_memory((pid_t)sample->tid, sample->data + LP_TIMER_REGISTERS,
                                lp_read_register(context, LP_SP), lp_queue->stack_bytes);
    sample->data_bytes = LP_TIMER_REGISTER_BYTES + copied;
}

static void add_chain(lp_timer_message *sample, const ucontext_t *context)
{
    uint64_t *chain = sample->data + LP_TIMER_REGISTERS;
    unsigned length = 0;
    chain[length++] = PERF_CONTEXT_USER;
    chain[length++] = sample->ip;

    struct {
        uint64_t outer, return_address;
    } frame;
    for (uint64_t at = lp_read_register(context, LP_FP); length < LP_TIMER_MOST_CALLERS;
         at = frame.outer) {
        if (copy_memory((pid_t)sample->tid, &frame, at, sizeof frame) != sizeof frame)
            break;
        chain[length++] = lp_strip_signature(frame.return_address);
        if (frame.outer <= at)
            break;
    }
    sample->data_bytes = LP_TIMER_REGISTER_BYTES + length * sizeof(uint64_t);
}

/* A sanitizer replaces memcpy. */
static void copy_words(uint64_t *to, const uint64_t *from, size_t bytes)
{
    for (size_t i = 0; i * sizeof *to < bytes; i++)
        to[i] = from[i];
}

static void remember(lp_thread_timer *timer, const lp_timer_message *sample)
{
    lp_last_sample *last = &timer->last;
    last->kind = sample->kind;
    last->cpu = sample->cpu;
    last->ip = sample->ip;
    last->data_bytes = sample->data_bytes;

    timer->has_last = last->data_bytes <= sizeof last->data;
    if (timer->has_last)
        copy_words(last->data, sample->data, last->data_bytes);
}

void lp_timer_sample(lp_thread_timer *timer, const ucontext_t *context)
{
    if (timer->is_settling)
        return;

    uint64_t periods = take_periods(timer);
    if (periods == 0)
        return;

    context = lp_running_context(context);
    uint64_t ip = lp_read_register(context, LP_PC);
    if (!lp_maps_have(ip))
        lp_maps_send(timer->scratch);

    lp_timer_kind kind = lp_queue->sample_kind;
    lp_draft draft = lp_queue_draft(kind, lp_timer_sample_data_bytes(kind, lp_queue->stack_bytes));
    if (!draft.message)
        return;

    draft.message->ip = ip;
    draft.message->periods = periods;
    syscall(SYS_getcpu, &draft.message->cpu, NULL, NULL);
    if (draft.message->data_bytes > 0)
        add_registers(draft.message, context);
    if (kind == LP_TIMER_SAMPLE_STACK)
        add_stack(draft.message, context);
    else if (kind == LP_TIMER_SAMPLE_CHAIN)
        add_chain(draft.message, context);
    remember(timer, draft.message);
    lp_queue_send(draft);
}

/* With a tick in each period, the early first sample has made up for the rest, on average. But a
 * thread that shares its CPU can miss many ticks in a row. */
static uint64_t take_last_periods(lp_thread_timer *timer)
{
    int64_t period_ns = (int64_t)lp_queue->period_ns;
    int64_t rest_ns = timer->owed_ns + take_user_ns(timer) - timer->advanced_ns;
    bool is_made_up_for = timer->advanced_ns > 0 && rest_ns < period_ns;
    timer->owed_ns = timer->advanced_ns = 0;

    if (is_made_up_for || rest_ns < 0)
        return 0;
    return (rest_ns + period_ns / 2) / period_ns;
}

static void repeat(const lp_last_sample *last, uint64_t periods)
{
    lp_draft draft = lp_queue_draft(last->kind, last->data_bytes);
    if (!draft.message)
        return;

    draft.message->ip = last->ip;
    draft.message->cpu = last->cpu;
    draft.message->periods = periods;
    draft.message->is_repeated = true;
    copy_words(draft.message->data, last->data, draft.message->data_bytes);
    lp_queue_send(draft);
}

void lp_timer_settle(lp_thread_timer *timer)
{
    timer->is_settling = true;
    atomic_signal_fence(memory_order_seq_cst);

    bool is_sampled = timer->has_last && lp_queue->least_periods > 0;
    uint64_t periods = is_sampled ? take_last_periods(timer) : 0;
    if (periods > 0)
        repeat(&timer->last, periods);

    atomic_signal_fence(memory_order_seq_cst);
    timer->is_settling = false;
}
