#include "sampling/record/perf_sampler.h"

#include "counters/pmu/perf.h"
#include "sampling/base/clock.h"
#include "sampling/base/rings.h"
#include "sampling/loops/registers.h"
#include "sampling/process/data_addresses.h"
#include "sampling/record/unseen.h"
#include "sampling/target/widening.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A sample takes the room of the whole copy of the stack, however little of that is in use. */
enum { WITH_COPIES_BYTES = 8 << 20, ALL_WITH_COPIES_BYTES = 256 << 20, LEAST_SAMPLES = 4 };

/* Registers make a sample up to eight times as large. A ring grows until it holds the first of
 * these times, and one that cannot hold the second gets none. */
#define AMPLE_RING_NS (500 * LP_MS)
#define LEAST_RING_NS (100 * LP_MS)
enum { WITH_REGISTERS_BYTES = 2 << 20, ALL_WITH_REGISTERS_BYTES = 64 << 20 };

typedef struct {
    int cpu;
    unsigned kind;
    int owner; /* of the ring: an event of our own, which outlasts the program's threads */
    gboolean is_described; /* in the recording; a spare one only once the program has run there */
} cpu_ring;

/* A tracker counts nothing: it reports mappings and threads, and times the CPU. A task clock is on
 * every CPU, to show the time that escapes the others. */
enum { TRACKER = -1, TASK_CLOCK = -2 };

typedef struct {
    int fd, event;
    unsigned kind, gear;
} descriptor;

typedef struct {
    lp_sampler base;
    const lp_setup *setup;
    unsigned stack_bytes, gears, gear;
    size_t ring_bytes;
    GArray *cpus;        /* of cpu_ring */
    GArray *all;         /* of descriptor */
    GHashTable *indexes; /* a sampled event's ID -> its index in `all`, from 1 */
    gboolean has_build_id, has_lost;
    int time_event; /* whose samples get the registers; or -1 */
    lp_register_wish register_wish;
    gboolean has_wish_granted;
    gboolean is_running;     /* the program is past its exec */
    gboolean may_miss_tasks; /* some CPUs were not watched from the start */
    lp_rings *rings;
    lp_widening *widening;
    /* Of lp_task_id, from a look for the next drain: */
    GArray *gone;
    GArray *found; /* all threads, when further CPUs have come to be watched; else NULL */
    uint64_t found_ns;
    struct perf_event_attr attrs[LP_MAX_EVENTS]; /* the same fields on every kind of core */
} perf_sampler;

static cpu_ring *cpu_at(const perf_sampler *sampler, unsigned index)
{
    return &g_array_index(sampler->cpus, cpu_ring, index);
}

static const descriptor *descriptor_at(const perf_sampler *sampler, unsigned index)
{
    return &g_array_index(sampler->all, descriptor, index);
}

static struct perf_event_attr following(const perf_sampler *sampler, struct perf_event_attr attr)
{
    attr = lp_following(attr);
    attr.read_format |= sampler->has_lost ? LP_PERF_FORMAT_LOST : 0;
    attr.inherit = !lp_is_everything(sampler->setup->running);
    attr.disabled = attr.enable_on_exec = !sampler->is_running;
    return attr;
}

/* The bit after `text_poke`; headers before Linux 5.12 have no name for it. */
static void ask_for_build_ids(struct perf_event_attr *attr)
{
    uint64_t flags;
    char *at = (char *)&attr->read_format + sizeof attr->read_format;
    memcpy(&flags, at, sizeof flags);
    flags |= UINT64_C(1) << (G_BYTE_ORDER == G_LITTLE_ENDIAN ? 34 : 63 - 34);
    memcpy(at, &flags, sizeof flags);
}

static gboolean refuse(const struct perf_event_attr *attr, const char *what, const cpu_ring *cpu,
                       GError **error)
{
    g_propagate_prefixed_error(error, lp_perf_explain(errno, attr, TRUE),
                               "cannot %s on CPU %d: ", what, cpu->cpu);
    return FALSE;
}

/* This also finds out what the kernel can do. */
static gboolean open_owner(perf_sampler *sampler, cpu_ring *cpu, size_t ring_bytes, GError **error)
{
    for (;;) {
        struct perf_event_attr attr =
            following(sampler, lp_perf_software_attr(PERF_COUNT_SW_DUMMY));
        attr.disabled = 1;
        attr.inherit = attr.enable_on_exec = 0;
        /* Copies of stacks fill a ring within milliseconds, so it is emptied long before half. */
        attr.watermark = sampler->setup->unwinding == LP_UNWIND_DWARF;
        attr.wakeup_watermark = attr.watermark ? ring_bytes / 8 : 0;
        if (sampler->has_build_id)
            ask_for_build_ids(&attr);
        if ((cpu->owner = lp_perf_open(&attr, 0, cpu->cpu, -1)) >= 0)
            return TRUE;
        if (errno != EINVAL || !sampler->has_build_id)
            return refuse(&attr, "follow the program", cpu, error);
        /* Do without the newest feature first. */
        *(sampler->has_lost ? &sampler->has_lost : &sampler->has_build_id) = FALSE;
    }
}

static gboolean map_rings(perf_sampler *sampler, GError **error)
{
    g_autofree int *fds = g_new(int, sampler->cpus->len);
    for (unsigned i = 0; i < sampler->cpus->len; i++) {
        if (!open_owner(sampler, cpu_at(sampler, i), sampler->ring_bytes, error))
            return FALSE;
        fds[i] = cpu_at(sampler, i)->owner;
    }
    if (!(sampler->rings = lp_rings_open(fds, sampler->cpus->len, sampler->ring_bytes, error)))
        return FALSE;
    sampler->stack_bytes = MIN(sampler->stack_bytes, lp_rings_size(sampler->rings) / LEAST_SAMPLES);
    return TRUE;
}

/* A running thread that has ended meanwhile is no failure. Sets errno. */
static gboolean add(perf_sampler *sampler, struct perf_event_attr *attr, pid_t tid,
                    const cpu_ring *cpu, descriptor added)
{
    if ((added.fd = lp_perf_open(attr, tid, cpu ? cpu->cpu : -1, -1)) < 0)
        return errno == ESRCH && sampler->is_running;
    g_array_append_val(sampler->all, added);
    uint64_t id = 0;
    if (cpu && (ioctl(added.fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->owner) < 0 ||
                ioctl(added.fd, PERF_EVENT_IOC_ID, &id) < 0))
        return errno == ENODEV && sampler->is_running;
    if (added.event >= 0)
        g_hash_table_insert(sampler->indexes, GSIZE_TO_POINTER(id),
                            GUINT_TO_POINTER(sampler->all->len));
    return TRUE;
}

static gboolean open_tracker(perf_sampler *sampler, pid_t tid, const cpu_ring *cpu, GError **error)
{
    struct perf_event_attr attr = following(sampler, lp_perf_software_attr(PERF_COUNT_SW_DUMMY));
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
    attr.context_switch = sampler->setup->off_cpu;
    attr.mmap_data = sampler->setup->plan->data_addresses;
    if (sampler->has_build_id)
        ask_for_build_ids(&attr);
    return add(sampler, &attr, tid, cpu, (descriptor){.event = TRACKER, .kind = cpu->kind}) ||
           refuse(&attr, "follow the program", cpu, error);
}

static uint64_t period_of(const perf_sampler *sampler, unsigned event, unsigned gear)
{
    uint64_t period = ((const lp_event *)sampler->setup->plan->events->pdata[event])->period;
    while (gear--) /* odd, like the primes of the first gear */
        period = MIN(period, G_MAXINT64 / 2 / LP_GEAR_RATIO) * LP_GEAR_RATIO + 1;
    return period;
}

static gboolean is_precise_anywhere(const lp_event *event)
{
    for (unsigned i = 0; i < event->encodings->len; i++)
        if (g_array_index(event->encodings, lp_encoding, i).precise)
            return TRUE;
    return FALSE;
}

/* All of an event's samples must have the same fields, so only its first descriptor can fall back.
 */
static gboolean add_with_registers(perf_sampler *sampler, struct perf_event_attr plain, pid_t tid,
                                   const cpu_ring *cpu, descriptor added)
{
    struct perf_event_attr *attr = &sampler->attrs[added.event];
    gboolean is_precise = is_precise_anywhere(sampler->setup->plan->events->pdata[added.event]);

    for (;; sampler->register_wish++) {
        unsigned before = sampler->all->len;
        *attr = plain;
        lp_ask_for_registers(attr, sampler->register_wish, is_precise);

        gboolean is_added = add(sampler, attr, tid, cpu, added);
        sampler->has_wish_granted |= sampler->all->len > before;
        if (is_added || sampler->has_wish_granted || sampler->register_wish == LP_NO_REGISTERS)
            return is_added;
    }
}

static gboolean open_event(perf_sampler *sampler, pid_t tid, const cpu_ring *cpu, descriptor added,
                           GError **error)
{
    const lp_plan *plan = sampler->setup->plan;
    const lp_event *event = plan->events->pdata[added.event];
    if (!lp_event_is_counted(event))
        return TRUE;
    struct perf_event_attr attr =
        following(sampler, lp_perf_attr(lp_event_encoding(event, cpu->kind)));
    attr.sample_period = period_of(sampler, added.event, added.gear);
    attr.disabled |= added.gear != sampler->gear;
    attr.enable_on_exec &= added.gear == 0;
    attr.exclude_idle = tid < 0 && attr.type == PERF_TYPE_SOFTWARE;
    if (attr.type != PERF_TYPE_SOFTWARE && attr.exclude_kernel) {
        attr.sample_type |= PERF_SAMPLE_REGS_USER;
        attr.sample_regs_user = UINT64_C(1) << LP_USER_PC;
    }
    attr.sample_type |=
        plan->data_addresses ? lp_data_fields(lp_event_encoding(event, cpu->kind)) : 0;
    lp_ask_for_stacks(&attr, sampler->setup->unwinding, sampler->stack_bytes);

    g_autofree char *what = g_strconcat("sample ", event->spec->text, NULL);
    if (added.event == sampler->time_event)
        return add_with_registers(sampler, attr, tid, cpu, added) ||
               refuse(&attr, what, cpu, error);

    sampler->attrs[added.event] = attr;
    return add(sampler, &attr, tid, cpu, added) || refuse(&attr, what, cpu, error);
}

static gboolean open_on_cpus(perf_sampler *sampler, pid_t tid, unsigned first_cpu, GError **error)
{
    for (unsigned i = first_cpu; i < sampler->cpus->len; i++) {
        const cpu_ring *cpu = cpu_at(sampler, i);
        if (!open_tracker(sampler, tid, cpu, error))
            return FALSE;
        for (unsigned gear = 0; gear < sampler->gears; gear++)
            for (unsigned event = 0; event < sampler->setup->plan->events->len; event++)
                if (!open_event(sampler, tid, cpu, (descriptor){-1, (int)event, cpu->kind, gear},
                                error))
                    return FALSE;
    }
    return TRUE;
}

static gboolean open_task(perf_sampler *sampler, pid_t tid, GError **error)
{
    if (!open_on_cpus(sampler, tid, 0, error))
        return FALSE;

    struct perf_event_attr attr =
        following(sampler, lp_perf_software_attr(PERF_COUNT_SW_TASK_CLOCK));
    if (tid < 0 || add(sampler, &attr, tid, NULL, (descriptor){.event = TASK_CLOCK}))
        return TRUE;
    g_propagate_prefixed_error(error, lp_perf_explain(errno, &attr, TRUE),
                               "cannot time the program: ");
    return FALSE;
}

static gboolean open_tasks(const GArray *tasks, void *sampler, GError **error)
{
    for (unsigned i = 0; i < tasks->len; i++)
        if (!open_task(sampler, g_array_index(tasks, lp_task_id, i).tid, error))
            return FALSE;
    return TRUE;
}

static gboolean is_beyond(G_GNUC_UNUSED void *id, void *index_from_1, void *count)
{
    return GPOINTER_TO_UINT(index_from_1) > GPOINTER_TO_UINT(count);
}

static void close_from(perf_sampler *sampler, unsigned first)
{
    for (unsigned i = first; i < sampler->all->len; i++)
        close(descriptor_at(sampler, i)->fd);
    g_array_set_size(sampler->all, first);
    g_hash_table_foreach_remove(sampler->indexes, is_beyond, GUINT_TO_POINTER(first));
}

static void close_tasks(void *sampler)
{
    close_from(sampler, 0);
}

static void list_cpus(perf_sampler *sampler)
{
    const lp_machine *machine = sampler->setup->plan->machine;
    for (unsigned kind = 0; kind < machine->kinds->len; kind++) {
        const lp_cpuset *set = lp_machine_kind(machine, kind)->cpus;
        for (int at = hwloc_bitmap_first(set); at >= 0; at = hwloc_bitmap_next(set, at))
            g_array_append_vals(sampler->cpus, &(cpu_ring){at, kind, -1, TRUE}, 1);
    }

    g_autoptr(lp_cpuset) few = lp_widening_take_if_few(sampler->widening, sampler->setup->rank);
    for (int at = hwloc_bitmap_first(few); at >= 0; at = hwloc_bitmap_next(few, at)) {
        cpu_ring spare = {at, lp_widening_kind_of(sampler->widening, at), -1, FALSE};
        g_array_append_val(sampler->cpus, spare);
    }
}

/* It leaves room for the other spare CPUs and the other ranks. */
static void add_spare_ring(perf_sampler *sampler, int number)
{
    const lp_setup *setup = sampler->setup;
    size_t least_bytes = 0;
    if (setup->unwinding == LP_UNWIND_DWARF)
        least_bytes = (size_t)sampler->stack_bytes * LEAST_SAMPLES;
    size_t share_bytes = lp_ring_budget(setup->topology->cpus->len, lp_ranks_on_node(setup->rank));
    size_t bytes = MIN(lp_rings_size(sampler->rings), MAX(share_bytes, 2 * least_bytes));

    cpu_ring cpu = {number, lp_widening_kind_of(sampler->widening, number), -1, FALSE};
    if (!open_owner(sampler, &cpu, bytes, NULL))
        return;
    if (lp_rings_add(sampler->rings, cpu.owner, least_bytes, bytes))
        g_array_append_val(sampler->cpus, cpu);
    else
        close(cpu.owner);
}

/* A CPU that cannot be had is not tried again, and the time there shows as missing. */
static void add_spare_rings(perf_sampler *sampler, const lp_cpuset *wanted, unsigned threads)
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
static void open_late(perf_sampler *sampler, GArray *threads, unsigned first_cpu)
{
    enum { ATTEMPTS = 4 };
    unsigned first = sampler->all->len;
    g_autoptr(GArray) before = g_array_ref(threads);

    for (unsigned attempt = 1;; attempt++) {
        for (unsigned i = 0; i < before->len; i++) {
            unsigned own_first = sampler->all->len;
            if (!open_on_cpus(sampler, g_array_index(before, lp_task_id, i).tid, first_cpu, NULL))
                close_from(sampler, own_first);
        }

        g_autoptr(GArray) after = lp_widening_search(sampler->widening, before);
        if (!lp_has_new_thread(before, after) || attempt == ATTEMPTS)
            break;
        close_from(sampler, first);
        g_array_unref(before);
        before = g_steal_pointer(&after);
    }
    sampler->found = g_steal_pointer(&before);
}

static void widen(perf_sampler *sampler, const GArray *known)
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

static void plan_next_look(perf_sampler *sampler)
{
    sampler->base.longest_pause_ns = lp_widening_pause_ns(sampler->widening);
}

static void look(lp_sampler *base, const lp_tasks *tasks)
{
    perf_sampler *sampler = (perf_sampler *)base;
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
    perf_sampler *sampler = (perf_sampler *)base;
    close_tasks(sampler);
    g_clear_pointer(&sampler->rings, lp_rings_close);
    for (unsigned i = 0; i < sampler->cpus->len; i++)
        close(cpu_at(sampler, i)->owner);
    lp_widening_free(sampler->widening);
    g_array_unref(sampler->gone);
    g_array_unref(sampler->cpus);
    g_array_unref(sampler->all);
    g_hash_table_unref(sampler->indexes);
    g_free(sampler);
}

static void shift(lp_sampler *base, unsigned gear)
{
    perf_sampler *sampler = (perf_sampler *)base;
    for (unsigned i = 0; i < sampler->all->len && gear != sampler->gear; i++) {
        const descriptor *d = descriptor_at(sampler, i);
        if (d->event >= 0 && (d->gear == gear || d->gear == sampler->gear))
            ioctl(d->fd, d->gear == gear ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
    sampler->gear = gear;
}

static void add_fds(const lp_sampler *base, GArray *fds)
{
    const perf_sampler *sampler = (const perf_sampler *)base;
    lp_rings_add_fds(sampler->rings, fds);
}

static lp_origin origin_of(const perf_sampler *sampler, const cpu_ring *cpu, uint64_t id)
{
    lp_origin origin = {.event = -1, .cpu = cpu->cpu, .core_kind = cpu->kind};
    unsigned from_1 = GPOINTER_TO_UINT(g_hash_table_lookup(sampler->indexes, GSIZE_TO_POINTER(id)));
    if (from_1) {
        const descriptor *d = descriptor_at(sampler, from_1 - 1);
        origin.event = d->event;
        origin.attr = &sampler->attrs[d->event];
        origin.period = period_of(sampler, d->event, d->gear);
    }
    return origin;
}

static void decode(perf_sampler *sampler, uint64_t until_ns, lp_decoder *decoder)
{
    lp_rings_drain(sampler->rings, until_ns);
    unsigned ring;
    for (const struct perf_event_header *record; (record = lp_rings_next(sampler->rings, &ring));) {
        cpu_ring *cpu = cpu_at(sampler, ring);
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
    perf_sampler *sampler = (perf_sampler *)base;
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
    const perf_sampler *sampler = (const perf_sampler *)base;
    const lp_plan *plan = sampler->setup->plan;
    lp_progress_record progress = {0};
    for (unsigned kind = 0; kind < plan->machine->kinds->len; kind++) {
        lp_count_record sums[LP_MAX_EVENTS] = {0};
        uint64_t watched_ns = 0;
        for (unsigned i = 0; i < sampler->all->len; i++) {
            const descriptor *d = descriptor_at(sampler, i);
            lp_perf_count count = d->kind == kind ? lp_perf_read(d->fd) : (lp_perf_count){0};
            progress.lost += count.lost;
            progress.task_ns += d->event == TASK_CLOCK ? count.value : 0;
            watched_ns += d->event == TRACKER ? count.running_ns : 0;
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

/* What one CPU's samples of the time event take in so long, with their registers. */
static size_t bytes_with_registers(const perf_sampler *sampler, uint64_t time_ns)
{
    enum { CYCLES_PER_NS = 3 };
    if (sampler->time_event < 0)
        return 0;

    const lp_event *event = sampler->setup->plan->events->pdata[sampler->time_event];
    uint64_t count = g_str_equal(event->unit, "ns") ? time_ns : time_ns * CYCLES_PER_NS;
    return count / MAX(event->period, 1) * lp_sample_with_registers_bytes();
}

static size_t wanted_ring_bytes(const perf_sampler *sampler)
{
    unsigned cpus = sampler->cpus->len;
    if (sampler->setup->unwinding == LP_UNWIND_DWARF)
        return MIN(WITH_COPIES_BYTES, ALL_WITH_COPIES_BYTES / cpus);

    size_t bytes = LP_RING_BYTES_PER_CPU;
    size_t most_bytes = MIN(WITH_REGISTERS_BYTES, ALL_WITH_REGISTERS_BYTES / cpus);
    while (bytes < bytes_with_registers(sampler, AMPLE_RING_NS) && 2 * bytes <= most_bytes)
        bytes *= 2;
    return bytes;
}

/* Beside a copy of the stack they make no difference. */
static gboolean has_room_for_registers(const perf_sampler *sampler)
{
    return sampler->setup->unwinding == LP_UNWIND_DWARF ||
           lp_rings_size(sampler->rings) >= bytes_with_registers(sampler, LEAST_RING_NS);
}

lp_sampler *lp_perf_sampler_open(const lp_setup *setup, pid_t pid, unsigned gears, GError **error)
{
    perf_sampler *sampler = g_new(perf_sampler, 1);
    *sampler = (perf_sampler){
        .base = {.methods = &methods, .is_whole = TRUE},
        .setup = setup,
        .stack_bytes = setup->stack_bytes,
        .gears = gears,
        .cpus = g_array_new(FALSE, FALSE, sizeof(cpu_ring)),
        .all = g_array_new(FALSE, FALSE, sizeof(descriptor)),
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

    sampler->ring_bytes = MIN(wanted_ring_bytes(sampler),
                              lp_ring_budget(sampler->cpus->len, lp_ranks_on_node(setup->rank)));

    gboolean opened = map_rings(sampler, error);
    if (opened && !has_room_for_registers(sampler))
        sampler->register_wish = LP_NO_REGISTERS;

    if (opened && setup->running)
        opened = lp_running_attach(setup->running, open_tasks, close_tasks, sampler,
                                   &sampler->base.is_whole, error);
    else if (opened)
        opened = open_task(sampler, pid, error);

    if (!opened) {
        close_sampler(&sampler->base);
        return NULL;
    }
    return &sampler->base;
}
