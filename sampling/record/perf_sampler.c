#include "sampling/record/perf_sampler.h"

#include "counters/pmu/perf.h"
#include "sampling/base/clock.h"
#include "sampling/record/perf_events.h"
#include "sampling/record/ring_size.h"
#include "sampling/record/unseen.h"

#include <sys/ioctl.h>
#include <unistd.h>

static gboolean map_rings(lp_perf_sampler *sampler, GError **error)
{
    g_autofree int *fds = g_new(int, sampler->cpus->len);
    for (unsigned i = 0; i < sampler->cpus->len; i++) {
        if (!lp_open_ring_owner(sampler, lp_cpu_ring_at(sampler, i), sampler->ring_bytes, error))
            return FALSE;
        fds[i] = lp_cpu_ring_at(sampler, i)->owner;
    }
    if (!(sampler->rings = lp_rings_open(fds, sampler->cpus->len, sampler->ring_bytes, error)))
        return FALSE;
    sampler->stack_bytes =
        MIN(sampler->stack_bytes, lp_rings_size(sampler->rings) / LP_LEAST_RING_SAMPLES);
    return TRUE;
}

static gboolean open_tasks(const GArray *tasks, void *sampler, GError **error)
{
    for (unsigned i = 0; i < tasks->len; i++)
        if (!lp_open_task(sampler, g_array_index(tasks, lp_task_id, i).tid, error))
            return FALSE;
    return TRUE;
}

static void close_tasks(void *sampler)
{
    lp_close_descriptors_from(sampler, 0);
}

static void list_cpus(lp_perf_sampler *sampler)
{
    const lp_machine *machine = sampler->setup->plan->machine;
    for (unsigned kind = 0; kind < machine->kinds->len; kind++) {
        const lp_cpuset *set = lp_machine_kind(machine, kind)->cpus;
        for (int at = hwloc_bitmap_first(set); at >= 0; at = hwloc_bitmap_next(set, at))
            g_array_append_vals(sampler->cpus, &(lp_cpu_ring){at, kind, -1, TRUE}, 1);
    }

    g_autoptr(lp_cpuset) few = lp_widening_take_if_few(sampler->widening, sampler->setup->rank);
    for (int at = hwloc_bitmap_first(few); at >= 0; at = hwloc_bitmap_next(few, at)) {
        lp_cpu_ring spare = {at, lp_widening_kind_of(sampler->widening, at), -1, FALSE};
        g_array_append_val(sampler->cpus, spare);
    }
}

/* It leaves room for the other spare CPUs and the other ranks. */
static void add_spare_ring(lp_perf_sampler *sampler, int number)
{
    const lp_setup *setup = sampler->setup;
    size_t least_bytes = 0;
    if (setup->unwinding == LP_UNWIND_DWARF)
        least_bytes = (size_t)sampler->stack_bytes * LP_LEAST_RING_SAMPLES;
    size_t share_bytes = lp_ring_budget(setup->topology->cpus->len, lp_ranks_on_node(setup->rank));
    size_t bytes = MIN(lp_rings_size(sampler->rings), MAX(share_bytes, 2 * least_bytes));

    lp_cpu_ring cpu = {number, lp_widening_kind_of(sampler->widening, number), -1, FALSE};
    if (!lp_open_ring_owner(sampler, &cpu, bytes, NULL))
        return;
    if (lp_rings_add(sampler->rings, cpu.owner, least_bytes, bytes))
        g_array_append_val(sampler->cpus, cpu);
    else
        close(cpu.owner);
}

/* A CPU that cannot be had is not tried again, and the time there shows as missing. */
static void add_spare_rings(lp_perf_sampler *sampler, const lp_cpuset *wanted, unsigned threads)
{
    size_t each = (size_t)threads * (1 + sampler->gears * sampler->setup->plan->events->len) + 1;
    size_t descriptors = sampler->all->len + sampler->cpus->len;

    for (int at = hwloc_bitmap_first(wanted); at >= 0; at = hwloc_bitmap_next(wanted, at)) {
        descriptors += each;
        if (descriptors <= lp_most_event_descriptors())
            add_spare_ring(sampler, at);
    }
    lp_widening_drop(sampler->widening, wanted);
}

/* All threads get the events, so that all later ones inherit them. One that begins meanwhile may or
 * may not have, so then it starts over. */
static void open_late(lp_perf_sampler *sampler, GArray *threads, unsigned first_cpu)
{
    enum { ATTEMPTS = 4 };
    unsigned first = sampler->all->len;
    g_autoptr(GArray) before = g_array_ref(threads);

    for (unsigned attempt = 1;; attempt++) {
        for (unsigned i = 0; i < before->len; i++) {
            unsigned own_first = sampler->all->len;
            if (!lp_open_on_cpus(sampler, g_array_index(before, lp_task_id, i).tid, first_cpu,
                                 NULL))
                lp_close_descriptors_from(sampler, own_first);
        }

        g_autoptr(GArray) after = lp_widening_search(sampler->widening, before);
        if (!lp_has_new_thread(before, after) || attempt == ATTEMPTS)
            break;
        lp_close_descriptors_from(sampler, first);
        g_array_unref(before);
        before = g_steal_pointer(&after);
    }
    sampler->found = g_steal_pointer(&before);
}

static void widen(lp_perf_sampler *sampler, const GArray *known)
{
    g_autoptr(GArray) threads = lp_widening_search(sampler->widening, known);
    g_autoptr(lp_cpuset) wanted = hwloc_bitmap_alloc();
    for (unsigned i = 0; i < threads->len; i++) {
        g_autoptr(lp_cpuset) own = lp_widening_wanted(
            sampler->widening, g_array_index(threads, lp_task_id, i), threads->len);
        hwloc_bitmap_or(wanted, wanted, own);
    }

    unsigned first_cpu = sampler->cpus->len;
    add_spare_rings(sampler, wanted, threads->len);
    if (sampler->cpus->len == first_cpu)
        return;

    sampler->found_ns = lp_now_ns();
    sampler->is_running = TRUE;
    open_late(sampler, threads, first_cpu);
}

static void plan_next_look(lp_perf_sampler *sampler)
{
    sampler->base.longest_pause_ns = lp_widening_pause_ns(sampler->widening);
}

static void look(lp_sampler *base, const lp_tasks *tasks)
{
    lp_perf_sampler *sampler = (lp_perf_sampler *)base;
    if (!sampler->may_miss_tasks)
        return;

    g_autoptr(GArray) known = lp_tasks_list(tasks);
    gboolean is_wide = FALSE;
    for (unsigned i = 0; i < known->len; i++) {
        lp_task_id thread = g_array_index(known, lp_task_id, i);
        lp_thread_reach reach = lp_widening_reach_of(sampler->widening, thread.tid);
        is_wide |= reach == LP_THREAD_IS_WIDE;
        if (reach == LP_THREAD_IS_GONE)
            g_array_append_val(sampler->gone, thread);
    }

    if (is_wide && lp_widening_may_search(sampler->widening))
        widen(sampler, known);
    plan_next_look(sampler);
}

static void close_sampler(lp_sampler *base)
{
    lp_perf_sampler *sampler = (lp_perf_sampler *)base;
    close_tasks(sampler);
    g_clear_pointer(&sampler->rings, lp_rings_close);
    for (unsigned i = 0; i < sampler->cpus->len; i++)
        close(lp_cpu_ring_at(sampler, i)->owner);
    lp_widening_free(sampler->widening);
    g_array_unref(sampler->gone);
    g_array_unref(sampler->cpus);
    g_array_unref(sampler->all);
    g_hash_table_unref(sampler->indexes);
    g_free(sampler);
}

static void shift(lp_sampler *base, unsigned gear)
{
    lp_perf_sampler *sampler = (lp_perf_sampler *)base;
    for (unsigned i = 0; i < sampler->all->len && gear != sampler->gear; i++) {
        const lp_descriptor *d = lp_descriptor_at(sampler, i);
        if (d->event >= 0 && (d->gear == gear || d->gear == sampler->gear))
            ioctl(d->fd, d->gear == gear ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
    sampler->gear = gear;
}

static void add_fds(const lp_sampler *base, GArray *fds)
{
    const lp_perf_sampler *sampler = (const lp_perf_sampler *)base;
    lp_rings_add_fds(sampler->rings, fds);
}

static lp_origin origin_of(const lp_perf_sampler *sampler, const lp_cpu_ring *cpu, uint64_t id)
{
    lp_origin origin = {.event = -1, .cpu = cpu->cpu, .core_kind = cpu->kind};
    unsigned from_1 = GPOINTER_TO_UINT(g_hash_table_lookup(sampler->indexes, GSIZE_TO_POINTER(id)));
    if (from_1) {
        const lp_descriptor *d = lp_descriptor_at(sampler, from_1 - 1);
        origin.event = d->event;
        origin.attr = &sampler->attrs[d->event];
        origin.period = lp_geared_period(sampler, d->event, d->gear);
    }
    return origin;
}

static void decode(lp_perf_sampler *sampler, uint64_t until_ns, lp_decoder *decoder)
{
    lp_rings_drain(sampler->rings, until_ns);
    unsigned ring;
    for (const struct perf_event_header *record; (record = lp_rings_next(sampler->rings, &ring));) {
        lp_cpu_ring *cpu = lp_cpu_ring_at(sampler, ring);
        if (!cpu->is_described)
            lp_describe_spare_cpu(lp_decoder_places(decoder).writer, sampler->setup->topology,
                                  cpu->cpu, cpu->kind);
        cpu->is_described = TRUE;

        lp_origin origin = origin_of(sampler, cpu, lp_record_stamp(record).id);
        lp_decoder_take(decoder, record, &origin);
    }
}

static void drain(lp_sampler *base, uint64_t until_ns, lp_decoder *decoder)
{
    lp_perf_sampler *sampler = (lp_perf_sampler *)base;
    if (sampler->found) {
        decode(sampler, sampler->found_ns, decoder);
        lp_tell_unseen_starts(decoder, sampler->found, sampler->found_ns);
        g_clear_pointer(&sampler->found, g_array_unref);
    }

    decode(sampler, until_ns, decoder);
    lp_tell_unseen_exits(decoder, sampler->gone, until_ns);
    g_array_set_size(sampler->gone, 0);
}

/* A per-CPU event's time_enabled includes the time on other CPUs, so the tracker, which is never
 * multiplexed, says how long the event could have run. */
static lp_progress_record read_counts(const lp_sampler *base, GArray *counts)
{
    const lp_perf_sampler *sampler = (const lp_perf_sampler *)base;
    const lp_plan *plan = sampler->setup->plan;
    lp_progress_record progress = {0};
    for (unsigned kind = 0; kind < plan->machine->kinds->len; kind++) {
        lp_count_record sums[LP_MAX_EVENTS] = {0};
        uint64_t watched_ns = 0;
        for (unsigned i = 0; i < sampler->all->len; i++) {
            const lp_descriptor *d = lp_descriptor_at(sampler, i);
            lp_perf_count count = d->kind == kind ? lp_perf_read(d->fd) : (lp_perf_count){0};
            progress.lost += count.lost;
            progress.task_ns += d->event == LP_TASK_CLOCK ? count.value : 0;
            watched_ns += d->event == LP_TRACKER ? count.running_ns : 0;
            if (d->event < 0)
                continue;
            sums[d->event].value += count.value;
            sums[d->event].running_ns += count.running_ns;
            sums[d->event].lost += count.lost;
        }
        progress.watched_ns += watched_ns;
        for (unsigned event = 0; event < plan->events->len; event++) {
            sums[event].event = event;
            sums[event].core_kind = kind;
            sums[event].task_ns = watched_ns;
            if (lp_event_is_counted(plan->events->pdata[event]))
                g_array_append_val(counts, sums[event]);
        }
    }
    if (lp_is_everything(sampler->setup->running))
        progress.task_ns = progress.watched_ns;
    return progress;
}

static const lp_sampler_methods methods = {.drain = drain,
                                           .shift = shift,
                                           .read = read_counts,
                                           .look = look,
                                           .add_fds = add_fds,
                                           .close = close_sampler};

lp_sampler *lp_perf_sampler_open(const lp_setup *setup, pid_t pid, unsigned gears, GError **error)
{
    lp_perf_sampler *sampler = g_new(lp_perf_sampler, 1);
    *sampler = (lp_perf_sampler){
        .base = {.methods = &methods, .is_whole = TRUE},
        .setup = setup,
        .stack_bytes = setup->stack_bytes,
        .gears = gears,
        .cpus = g_array_new(FALSE, FALSE, sizeof(lp_cpu_ring)),
        .all = g_array_new(FALSE, FALSE, sizeof(lp_descriptor)),
        .indexes = g_hash_table_new(NULL, NULL),
        .has_build_id = TRUE,
        .has_lost = TRUE,
        .time_event = lp_plan_time_event(setup->plan),
        .is_running = setup->running != NULL,
        .widening = lp_widening_new(setup->topology, setup->plan->machine, setup->running, pid),
        .gone = g_array_new(FALSE, FALSE, sizeof(lp_task_id)),
    };
    list_cpus(sampler);
    sampler->may_miss_tasks = !hwloc_bitmap_iszero(lp_widening_spare(sampler->widening));
    plan_next_look(sampler);

    sampler->ring_bytes = MIN(lp_wanted_ring_bytes(setup, sampler->cpus->len),
                              lp_ring_budget(sampler->cpus->len, lp_ranks_on_node(setup->rank)));

    gboolean opened = map_rings(sampler, error);
    if (opened && !lp_ring_holds_registers(setup, lp_rings_size(sampler->rings)))
        sampler->register_wish = LP_NO_REGISTERS;

    if (opened && setup->running)
        opened = lp_running_attach(setup->running, open_tasks, close_tasks, sampler,
                                   &sampler->base.is_whole, error);
    else if (opened)
        opened = lp_open_task(sampler, pid, error);

    if (!opened) {
        close_sampler(&sampler->base);
        return NULL;
    }
    return &sampler->base;
}
