#include "sampling/record/perf_events.h"

#include "counters/pmu/perf.h"
#include "sampling/process/data_addresses.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

static struct perf_event_attr following(const lp_perf_sampler *sampler, struct perf_event_attr attr)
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

static gboolean refuse(const struct perf_event_attr *attr, const char *what, const lp_cpu_ring *cpu,
                       GError **error)
{
    g_propagate_prefixed_error(error, lp_perf_explain(errno, attr, TRUE),
                               "cannot %s on CPU %d: ", what, cpu->cpu);
    return FALSE;
}

gboolean lp_open_ring_owner(lp_perf_sampler *sampler, lp_cpu_ring *cpu, size_t ring_bytes,
                            GError **error)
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

/* A running thread that has ended meanwhile is no failure. Sets errno. */
static gboolean add(lp_perf_sampler *sampler, struct perf_event_attr *attr, pid_t tid,
                    const lp_cpu_ring *cpu, lp_descriptor added)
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

static gboolean open_tracker(lp_perf_sampler *sampler, pid_t tid, const lp_cpu_ring *cpu,
                             GError **error)
{
    struct perf_event_attr attr = following(sampler, lp_perf_software_attr(PERF_COUNT_SW_DUMMY));
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
    attr.context_switch = sampler->setup->off_cpu;
    attr.mmap_data = sampler->setup->plan->data_addresses;
    if (sampler->has_build_id)
        ask_for_build_ids(&attr);
    return add(sampler, &attr, tid, cpu, (lp_descriptor){.event = LP_TRACKER, .kind = cpu->kind}) ||
           refuse(&attr, "follow the program", cpu, error);
}

uint64_t lp_geared_period(const lp_perf_sampler *sampler, unsigned event, unsigned gear)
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
static gboolean add_with_registers(lp_perf_sampler *sampler, struct perf_event_attr plain,
                                   pid_t tid, const lp_cpu_ring *cpu, lp_descriptor added)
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

static gboolean open_event(lp_perf_sampler *sampler, pid_t tid, const lp_cpu_ring *cpu,
                           lp_descriptor added, GError **error)
{
    const lp_plan *plan = sampler->setup->plan;
    const lp_event *event = plan->events->pdata[added.event];
    if (!lp_event_is_counted(event))
        return TRUE;
    struct perf_event_attr attr =
        following(sampler, lp_perf_attr(lp_event_encoding(event, cpu->kind)));
    attr.sample_period = lp_geared_period(sampler, added.event, added.gear);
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

gboolean lp_open_on_cpus(lp_perf_sampler *sampler, pid_t tid, unsigned first_cpu, GError **error)
{
    for (unsigned i = first_cpu; i < sampler->cpus->len; i++) {
        const lp_cpu_ring *cpu = lp_cpu_ring_at(sampler, i);
        if (!open_tracker(sampler, tid, cpu, error))
            return FALSE;
        for (unsigned gear = 0; gear < sampler->gears; gear++)
            for (unsigned event = 0; event < sampler->setup->plan->events->len; event++)
                if (!open_event(sampler, tid, cpu, (lp_descriptor){-1, (int)event, cpu->kind, gear},
                                error))
                    return FALSE;
    }
    return TRUE;
}

gboolean lp_open_task(lp_perf_sampler *sampler, pid_t tid, GError **error)
{
    if (!lp_open_on_cpus(sampler, tid, 0, error))
        return FALSE;

    struct perf_event_attr attr =
        following(sampler, lp_perf_software_attr(PERF_COUNT_SW_TASK_CLOCK));
    if (tid < 0 || add(sampler, &attr, tid, NULL, (lp_descriptor){.event = LP_TASK_CLOCK}))
        return TRUE;
    g_propagate_prefixed_error(error, lp_perf_explain(errno, &attr, TRUE),
                               "cannot time the program: ");
    return FALSE;
}

static gboolean is_beyond(G_GNUC_UNUSED void *id, void *index_from_1, void *count)
{
    return GPOINTER_TO_UINT(index_from_1) > GPOINTER_TO_UINT(count);
}

void lp_close_descriptors_from(lp_perf_sampler *sampler, unsigned first)
{
    for (unsigned i = first; i < sampler->all->len; i++)
        close(lp_descriptor_at(sampler, i)->fd);
    g_array_set_size(sampler->all, first);
    g_hash_table_foreach_remove(sampler->indexes, is_beyond, GUINT_TO_POINTER(first));
}
