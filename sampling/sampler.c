#include "sampling/sampler.h"

#include "counters/perf.h"
#include "sampling/data.h"
#include "sampling/rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A sample takes the room of the whole copy of the stack, however little of that is in use. */
enum { WITH_COPIES_BYTES = 8 << 20, ALL_WITH_COPIES_BYTES = 256 << 20, LEAST_SAMPLES = 4 };

typedef struct {
    int cpu;
    unsigned kind;
    int tracker; /* counts nothing: owns the ring, reports mappings and threads, times the CPU */
    int fds[LP_MAX_EVENTS];
    uint64_t ids[LP_MAX_EVENTS];
} cpu_events;

struct lp_sampler {
    const lp_plan *plan;
    lp_unwinding unwinding;
    unsigned stack_bytes;
    size_t ring_bytes;
    pid_t pid;
    GArray *cpus;   /* of cpu_events */
    int task_clock; /* on every CPU, to show the time that escapes the others */
    gboolean has_build_id, has_lost, off_cpu;
    lp_rings *rings;
    struct perf_event_attr attrs[LP_MAX_EVENTS]; /* the same fields on every kind of core */
};

static cpu_events *cpu_at(const lp_sampler *sampler, unsigned index)
{
    return &g_array_index(sampler->cpus, cpu_events, index);
}

static struct perf_event_attr following(const lp_sampler *sampler, struct perf_event_attr attr)
{
    attr = lp_following(attr);
    attr.read_format |= sampler->has_lost ? LP_PERF_FORMAT_LOST : 0;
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

static gboolean open_tracker(lp_sampler *sampler, cpu_events *cpu, GError **error)
{
    for (;;) {
        struct perf_event_attr attr =
            following(sampler, lp_perf_software_attr(PERF_COUNT_SW_DUMMY));
        attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
        attr.context_switch = sampler->off_cpu;
        attr.mmap_data = sampler->plan->data_addresses;
        /* Copies of stacks fill a ring within milliseconds, so it is emptied long before half. */
        attr.watermark = sampler->unwinding == LP_UNWIND_DWARF;
        attr.wakeup_watermark = attr.watermark ? sampler->ring_bytes / 8 : 0;
        if (sampler->has_build_id)
            ask_for_build_ids(&attr);
        cpu->tracker = lp_perf_open(&attr, sampler->pid, cpu->cpu, -1);
        if (cpu->tracker >= 0)
            return TRUE;
        if (errno != EINVAL || !sampler->has_build_id) {
            g_propagate_prefixed_error(error, lp_perf_explain(errno, &attr, TRUE),
                                       "cannot follow the program on CPU %d: ", cpu->cpu);
            return FALSE;
        }
        /* Do without the newest feature first. */
        *(sampler->has_lost ? &sampler->has_lost : &sampler->has_build_id) = FALSE;
    }
}

static gboolean map_rings(lp_sampler *sampler, GError **error)
{
    g_autofree int *fds = g_new(int, sampler->cpus->len);
    for (unsigned i = 0; i < sampler->cpus->len; i++)
        fds[i] = cpu_at(sampler, i)->tracker;
    if (!(sampler->rings = lp_rings_open(fds, sampler->cpus->len, sampler->ring_bytes, error)))
        return FALSE;
    sampler->stack_bytes = MIN(sampler->stack_bytes, lp_rings_size(sampler->rings) / LEAST_SAMPLES);
    return TRUE;
}

static gboolean open_events(lp_sampler *sampler, cpu_events *cpu, GError **error)
{
    for (unsigned i = 0; i < sampler->plan->events->len; i++) {
        const lp_event *event = sampler->plan->events->pdata[i];
        if (!lp_event_is_counted(event))
            continue;
        struct perf_event_attr attr =
            following(sampler, lp_perf_attr(lp_event_encoding(event, cpu->kind)));
        attr.sample_period = event->period;
        if (attr.type != PERF_TYPE_SOFTWARE && attr.exclude_kernel) {
            attr.sample_type |= PERF_SAMPLE_REGS_USER;
            attr.sample_regs_user = UINT64_C(1) << LP_USER_PC;
        }
        attr.sample_type |= sampler->plan->data_addresses ? lp_data_fields(&attr) : 0;
        lp_ask_for_stacks(&attr, sampler->unwinding, sampler->stack_bytes);
        sampler->attrs[i] = attr;
        int fd = cpu->fds[i] = lp_perf_open(&attr, sampler->pid, cpu->cpu, -1);
        if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->tracker) < 0 ||
            ioctl(fd, PERF_EVENT_IOC_ID, &cpu->ids[i]) < 0) {
            g_propagate_prefixed_error(error, lp_perf_explain(errno, &attr, TRUE),
                                       "cannot sample %s on CPU %d: ", event->spec->text, cpu->cpu);
            return FALSE;
        }
    }
    return TRUE;
}

static void list_cpus(lp_sampler *sampler)
{
    const lp_machine *machine = sampler->plan->machine;
    for (unsigned kind = 0; kind < machine->kinds->len; kind++) {
        const lp_cpuset *set = lp_machine_kind(machine, kind)->cpus;
        for (int at = hwloc_bitmap_first(set); at >= 0; at = hwloc_bitmap_next(set, at)) {
            cpu_events cpu = {.cpu = at, .kind = kind, .tracker = -1};
            memset(cpu.fds, -1, sizeof cpu.fds);
            g_array_append_val(sampler->cpus, cpu);
        }
    }
}

lp_sampler *lp_sampler_open(const lp_setup *setup, pid_t pid, GError **error)
{
    g_autoptr(lp_sampler) sampler = g_new(lp_sampler, 1);
    *sampler = (lp_sampler){
        .plan = setup->plan,
        .unwinding = setup->unwinding,
        .stack_bytes = setup->stack_bytes,
        .off_cpu = setup->off_cpu,
        .pid = pid,
        .cpus = g_array_new(FALSE, FALSE, sizeof(cpu_events)),
        .task_clock = -1,
        .has_build_id = TRUE,
        .has_lost = TRUE,
    };
    list_cpus(sampler);
    sampler->ring_bytes =
        MIN(setup->unwinding == LP_UNWIND_DWARF
                ? MIN(WITH_COPIES_BYTES, ALL_WITH_COPIES_BYTES / sampler->cpus->len)
                : LP_RING_BYTES_PER_CPU,
            lp_ring_budget(sampler->cpus->len, lp_ranks_on_node(setup->rank)));
    for (unsigned i = 0; i < sampler->cpus->len; i++)
        if (!open_tracker(sampler, cpu_at(sampler, i), error))
            return NULL;
    if (!map_rings(sampler, error))
        return NULL;
    for (unsigned i = 0; i < sampler->cpus->len; i++)
        if (!open_events(sampler, cpu_at(sampler, i), error))
            return NULL;
    struct perf_event_attr attr =
        following(sampler, lp_perf_software_attr(PERF_COUNT_SW_TASK_CLOCK));
    sampler->task_clock = lp_perf_open(&attr, pid, -1, -1);
    if (sampler->task_clock >= 0)
        return g_steal_pointer(&sampler);
    g_propagate_prefixed_error(error, lp_perf_explain(errno, &attr, TRUE),
                               "cannot time the program: ");
    return NULL;
}

void lp_sampler_close(lp_sampler *sampler)
{
    g_clear_pointer(&sampler->rings, lp_rings_close);
    for (unsigned i = 0; i < sampler->cpus->len; i++) {
        const cpu_events *cpu = cpu_at(sampler, i);
        for (unsigned event = 0; event < LP_MAX_EVENTS; event++)
            if (cpu->fds[event] >= 0)
                close(cpu->fds[event]);
        close(cpu->tracker);
    }
    close(sampler->task_clock);
    g_array_unref(sampler->cpus);
    g_free(sampler);
}

void lp_sampler_add_fds(const lp_sampler *sampler, GArray *fds)
{
    lp_rings_add_fds(sampler->rings, fds);
}

static lp_origin origin_of(const lp_sampler *sampler, const cpu_events *cpu, uint64_t id)
{
    lp_origin origin = {.event = -1, .cpu = cpu->cpu, .core_kind = cpu->kind};
    for (unsigned i = 0; i < sampler->plan->events->len; i++)
        if (cpu->fds[i] >= 0 && cpu->ids[i] == id) {
            origin.event = (int)i;
            origin.attr = &sampler->attrs[i];
            origin.period = ((const lp_event *)sampler->plan->events->pdata[i])->period;
        }
    return origin;
}

void lp_sampler_drain(lp_sampler *sampler, uint64_t until_ns, lp_decoder *decoder)
{
    lp_rings_drain(sampler->rings, until_ns);
    unsigned ring;
    for (const struct perf_event_header *record; (record = lp_rings_next(sampler->rings, &ring));) {
        lp_origin origin = origin_of(sampler, cpu_at(sampler, ring), lp_record_stamp(record).id);
        lp_decoder_take(decoder, record, &origin);
    }
}

/* A per-CPU event's time_enabled includes the time on other CPUs, so the tracker, which is never
 * multiplexed, says how long the event could have run. */
lp_progress_record lp_sampler_read(const lp_sampler *sampler, GArray *counts)
{
    const GPtrArray *events = sampler->plan->events;
    lp_progress_record progress = {.task_ns = lp_perf_read(sampler->task_clock).value};
    for (unsigned kind = 0; kind < sampler->plan->machine->kinds->len; kind++) {
        lp_count_record sums[LP_MAX_EVENTS] = {0};
        for (unsigned i = 0; i < sampler->cpus->len; i++) {
            const cpu_events *cpu = cpu_at(sampler, i);
            if (cpu->kind != kind)
                continue;
            lp_perf_count tracked = lp_perf_read(cpu->tracker);
            progress.watched_ns += tracked.running_ns;
            progress.lost += tracked.lost;
            for (unsigned event = 0; event < events->len; event++) {
                if (cpu->fds[event] < 0)
                    continue;
                lp_perf_count count = lp_perf_read(cpu->fds[event]);
                sums[event].value += count.value;
                sums[event].running_ns += count.running_ns;
                sums[event].task_ns += tracked.running_ns;
                sums[event].lost += count.lost;
                progress.lost += count.lost;
            }
        }
        for (unsigned event = 0; event < events->len; event++) {
            sums[event].event = event;
            sums[event].core_kind = kind;
            if (lp_event_is_counted(events->pdata[event]))
                g_array_append_val(counts, sums[event]);
        }
    }
    return progress;
}
