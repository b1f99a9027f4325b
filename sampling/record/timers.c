#include "sampling/record/timers.h"

#include "counters/plan/period.h"
#include "sampling/base/clock.h"
#include "sampling/probes/preload.h"
#include "sampling/record/timer_inbox.h"
#include "sampling/record/timer_tasks.h"

#include <inttypes.h>
#include <unistd.h>

/* Stacks fill the queue sooner, and need the libraries that have come since the last look. */
#define PAUSE_WITH_STACKS_NS (50 * LP_MS)

struct lp_timers {
    lp_sampler sampler;
    lp_timer_inbox *inbox;
    lp_timer_tasks *tasks; /* from lp_timers_watch */
    int library_fd;
    unsigned event;
    uint64_t period_ns;
    gboolean follows_libraries, has_heard;
    struct perf_event_attr attr; /* that the kernel would give such samples for */
    uint64_t sampled_ns, final_cpu_ns;
    uint64_t lost;       /* at the last drain */
    lp_decoder *decoder; /* during a drain */
    gboolean has_gaps;   /* likewise: messages have been lost, and it is unknown which */
};

static void take_sample(lp_timers *timers, const lp_timer_message *message)
{
    lp_raw_sample raw = {.ip = message->ip,
                         .time_ns = message->time_ns,
                         .period = message->periods * timers->period_ns,
                         .pid = message->pid,
                         .tid = message->tid,
                         .is_repeated = message->is_repeated};

    if (message->data_bytes >= LP_TIMER_REGISTER_BYTES) {
        const uint64_t *rest = message->data + LP_TIMER_REGISTERS;
        size_t rest_bytes = message->data_bytes - LP_TIMER_REGISTER_BYTES;

        raw.registers = message->data;
        if (message->kind == LP_TIMER_SAMPLE_CHAIN) {
            raw.chain = rest;
            raw.chain_length = rest_bytes / sizeof(uint64_t);
        } else if (message->kind == LP_TIMER_SAMPLE_STACK) {
            raw.stack = (const uint8_t *)rest;
            raw.stack_bytes = rest_bytes;
        }
    }

    if (timers->has_gaps)
        lp_decoder_note_gap(timers->decoder);
    timers->sampled_ns += raw.period;
    lp_origin origin = {.event = (int)timers->event, .cpu = message->cpu, .attr = &timers->attr};
    lp_decoder_take_sample(timers->decoder, &raw, TRUE, &origin);
}

static void take_message(const lp_timer_message *message, void *data)
{
    lp_timers *timers = data;
    timers->has_heard = TRUE;
    lp_timer_tasks_take(timers->tasks, message, timers->decoder);

    lp_stamp stamp = {message->pid, message->tid, message->time_ns, 0};
    if (message->kind == LP_TIMER_MAPS) {
        g_autofree char *lines = g_strndup((const char *)message->data, message->data_bytes);
        lp_decoder_take_maps(timers->decoder, stamp, lines);
    } else if (message->kind == LP_TIMER_UNMAP) {
        lp_decoder_expect_unmapping(timers->decoder, stamp);
    } else if (message->kind >= LP_TIMER_SAMPLE) {
        take_sample(timers, message);
    }
}

static void drain(lp_sampler *sampler, uint64_t until_ns, lp_decoder *decoder)
{
    lp_timers *timers = (lp_timers *)sampler;
    uint64_t lost = lp_timer_inbox_queue(timers->inbox)->lost;
    timers->has_gaps = lost != timers->lost;
    timers->lost = lost;

    timers->decoder = decoder;
    lp_timer_inbox_drain(timers->inbox, until_ns, take_message, timers);
    if (timers->has_gaps)
        lp_decoder_note_gap(decoder);
    lp_timer_tasks_settle(timers->tasks, until_ns, decoder);
}

static void shift(lp_sampler *sampler, unsigned gear)
{
    uint32_t least_periods = gear < LP_GEARS;
    while (gear--)
        least_periods *= LP_GEAR_RATIO;
    lp_timer_inbox_queue(((lp_timers *)sampler)->inbox)->least_periods = least_periods;
}

static lp_progress_record read_counts(const lp_sampler *sampler, GArray *counts)
{
    const lp_timers *timers = (const lp_timers *)sampler;
    uint64_t cpu_ns = lp_timer_tasks_cpu_ns(timers->tasks);
    cpu_ns = MAX(cpu_ns, timers->final_cpu_ns);
    uint64_t lost = lp_timer_inbox_queue(timers->inbox)->lost;

    lp_count_record count = {.event = timers->event,
                             .value = cpu_ns,
                             .running_ns = cpu_ns,
                             .task_ns = cpu_ns,
                             .lost = lost};
    g_array_append_val(counts, count);
    return (lp_progress_record){.task_ns = cpu_ns, .watched_ns = cpu_ns, .lost = lost};
}

static void end(lp_sampler *sampler, const struct rusage *usage, lp_decoder *decoder)
{
    enum { NOTABLE_NS = 100 * LP_MS };
    lp_timers *timers = (lp_timers *)sampler;
    uint64_t user_ns = lp_timeval_ns(usage->ru_utime);
    timers->final_cpu_ns = user_ns + lp_timeval_ns(usage->ru_stime);

    /* The last drain has found out which processes are gone. */
    drain(sampler, lp_now_ns(), decoder);

    lp_writer *writer = lp_decoder_places(decoder).writer;
    const lp_timer_queue *queue = lp_timer_inbox_queue(timers->inbox);
    gboolean sampled_all_along = queue->least_periods == 1 && queue->lost == 0;
    gboolean misses_much =
        user_ns > 2 * timers->sampled_ns + MAX(NOTABLE_NS, 10 * timers->period_ns);
    if (!timers->has_heard || (sampled_all_along && misses_much))
        lp_writer_note(writer, LP_ON_SAMPLES, LP_WARNING,
                       "%s of the program has samples: without perf events, programs "
                       "that are statically linked, set-user-ID or started without LD_PRELOAD "
                       "cannot be sampled.",
                       timers->sampled_ns ? "only a part" : "none");
    if (queue->untimed_threads)
        lp_writer_note(writer, LP_ON_SAMPLES, LP_WARNING,
                       "%" PRIu64 " threads got no timer, and have no samples; raise "
                       "'ulimit -i' or 'ulimit -v'.",
                       (uint64_t)queue->untimed_threads);
}

static const lp_sampler_methods methods = {
    .drain = drain, .shift = shift, .read = read_counts, .end = end};

static unsigned clock_event(const lp_plan *plan)
{
    unsigned index = 0;
    while (!lp_event_is_counted(plan->events->pdata[index]))
        index++;
    return index;
}

static lp_timer_kind sample_kind(lp_unwinding unwinding)
{
    if (unwinding == LP_UNWIND_DWARF)
        return LP_TIMER_SAMPLE_STACK;
    if (unwinding == LP_UNWIND_FP)
        return LP_TIMER_SAMPLE_CHAIN;
    return LP_TIMER_SAMPLE;
}

lp_timers *lp_timers_open(const lp_setup *setup, gboolean with_probes, char ***environment,
                          GError **error)
{
    g_autoptr(lp_timers) timers = g_new0(lp_timers, 1);
    timers->library_fd = -1;
    timers->event = clock_event(setup->plan);
    timers->period_ns = ((const lp_event *)setup->plan->events->pdata[timers->event])->period;
    timers->follows_libraries = with_probes || setup->unwinding != LP_NO_STACKS;
    timers->sampler = (lp_sampler){.methods = &methods, .is_whole = TRUE};
    if (timers->follows_libraries)
        timers->sampler.longest_pause_ns = PAUSE_WITH_STACKS_NS;

    lp_ask_for_stacks(&timers->attr, setup->unwinding, setup->stack_bytes);
    timers->attr.sample_regs_user = LP_TIMER_REGISTER_MASK;

    lp_timer_kind kind = sample_kind(setup->unwinding);
    size_t data_bytes = lp_timer_sample_data_bytes(kind, timers->attr.sample_stack_user);
    timers->inbox = lp_timer_inbox_open(hwloc_bitmap_weight(setup->cpus), data_bytes, error);
    if (!timers->inbox ||
        !lp_preload("liblastprof-timer.so", environment, &timers->library_fd, error))
        return NULL;

    lp_timer_queue *queue = lp_timer_inbox_queue(timers->inbox);
    queue->period_ns = timers->period_ns;
    queue->tick_ns = lp_tick_ns();
    queue->sample_kind = kind;
    queue->stack_bytes = timers->attr.sample_stack_user;
    queue->wants_all_maps = with_probes;
    queue->least_periods = 1;

    g_autofree char *address = lp_timer_inbox_address(timers->inbox);
    *environment = g_environ_setenv(*environment, LP_TIMER_VARIABLE, address, TRUE);
    return g_steal_pointer(&timers);
}

lp_sampler *lp_timers_watch(lp_timers *timers, pid_t pid)
{
    timers->tasks = lp_timer_tasks_new(pid, timers->follows_libraries);
    return &timers->sampler;
}

void lp_timers_close(lp_timers *timers)
{
    /* Children that outlive the program need take no more samples. */
    if (timers->inbox)
        shift(&timers->sampler, LP_GEARS);

    g_clear_pointer(&timers->tasks, lp_timer_tasks_free);
    g_clear_pointer(&timers->inbox, lp_timer_inbox_close);
    if (timers->library_fd >= 0)
        close(timers->library_fd);
    g_free(timers);
}
